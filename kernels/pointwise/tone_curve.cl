// A per-element step on floats: a curve with a formula.
//
// FORM  0 for a line, 1 for a power, 2 for a threshold and 3 for equal steps

typedef struct {
    // The inputs that count as 0 and 1.
    float low, high, share_per_unit;
    // The exponent, the threshold or the number of steps.
    float amount;
    float slope, intercept;
    float output_low, output_width;
    float domain_low, domain_high;
    // What becomes of a value outside the domain: 0 keeps it, 1 clamps it, 2 gives `fill`, and 3 carries on.
    int outside;
    float fill;
    float alpha_scale;
} PASTE(STEP, _header);

#define LIMITED(share) \
    (curve->outside == 3 ? (share) : (share) < 0.0f ? 0.0f : (share) > 1.0f ? 1.0f : (share))

INLINE VECTOR(OUT) STEP(VECTOR(IN) value, uint8 is_alpha, const CONSTANTS uint* constants) {
    const CONSTANTS PASTE(STEP, _header)* curve = (const CONSTANTS PASTE(STEP, _header)*)constants;
    const float8 x = TO_FLOAT8(IN)(value);
    const float8 unlimited = x == curve->high ? 1.0f : (x - curve->low) * curve->share_per_unit;
    const float8 share = LIMITED(unlimited);
#if FORM == 0
    const float8 shaped = fma(share, (float8)curve->slope, (float8)curve->intercept);
#elif FORM == 1
    const float8 shaped = curve->amount == 1.0f ? share : copysign(power(fabs(share), curve->amount), share);
#elif FORM == 2
    const float8 shaped = x >= curve->amount ? (float8)1.0f : (float8)0.0f;
#else
    const float8 band = floor(share * curve->amount);
    const float8 shaped = band >= curve->amount - 1.0f ? 1.0f : band * curve->slope;
#endif
    float8 y = fma(LIMITED(shaped), (float8)curve->output_width, (float8)curve->output_low);
    if (curve->outside == 0 || curve->outside == 2) {
        y = x < curve->domain_low || x > curve->domain_high ? (curve->outside == 0 ? x : (float8)curve->fill)
                                                            : y;
    }
    y = x == x ? y : x;
    return FROM_FLOAT8(OUT)(is_alpha != 0U ? x * curve->alpha_scale : y);
}

#undef LIMITED
