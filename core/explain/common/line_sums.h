#pragma once

#include <cmath>

namespace tl {

/// The sums that give the least-squares line y = slope · x + offset.
class LineSums {
public:
    void addIfKnown(double x, double y) {
        if (std::isnan(x + y)) {
            return;
        }
        if (count_ == 0) {
            firstX_ = x;
            firstY_ = y;
        }
        ++count_;
        x_ += x - firstX_;
        y_ += y - firstY_;
        xx_ += (x - firstX_) * (x - firstX_);
        xy_ += (x - firstX_) * (y - firstY_);
        yy_ += (y - firstY_) * (y - firstY_);
    }

    double count() const { return count_; }
    double meanX() const { return firstX_ + x_ / count_; }
    double meanY() const { return firstY_ + y_ / count_; }
    double covariance() const { return centred(xy_, x_, y_); }
    double slope() const { return xx_ > 0 ? covariance() / centred(xx_, x_, x_) : 0; }
    double offset() const { return meanY() - slope() * meanX(); }
    /// The mean squared distance of y from the line.
    double residual() const { return centred(yy_, y_, y_) - slope() * covariance(); }

private:
    double centred(double products, double first, double second) const {
        return count_ > 0 ? (products - first * second / count_) / count_ : 0;
    }

    // The sums are of distances from the first pair, so that a large mean costs no precision.
    double firstX_ = 0;
    double firstY_ = 0;
    double count_ = 0;
    double x_ = 0;
    double y_ = 0;
    double xx_ = 0;
    double xy_ = 0;
    double yy_ = 0;
};

}  // namespace tl
