// Division by a multiplication and a shift, for numbers below 2^31.
typedef struct {
    uint value, multiplier, shift;
} Divisor;

// Divides `number` and returns the remainder.
INLINE uint take_remainder(uint* number, Divisor divisor) {
    const uint whole = *number;
    *number = (mul_hi(whole, divisor.multiplier) + whole) >> divisor.shift;
    return whole - *number * divisor.value;
}
