// A key is an unsigned integer of the element's size that sorts as the element does, with -0 before 0.
//
// KEY                  its type
// IS_FLOAT, IS_SIGNED  of the input

#define SIGN_BIT ((KEY)(1U << (8 * BYTES(IN) - 1)))
#define LAST_KEY ((KEY)~0U)
#define INFINITY_BITS (BYTES(IN) == 2 ? 0x7C00U : 0x7F800000U)

#if IS_FLOAT && BYTES(IN) == 4
#define bits_of as_uint
#define FROM_BITS as_float
#else
#define bits_of(value) ((KEY)(value))
#define FROM_BITS(bits) ((IN)(bits))
#endif

INLINE bool is_finite_element(IN value) {
    return !IS_FLOAT || (KEY)(bits_of(value) & ~SIGN_BIT) < INFINITY_BITS;
}

// Any NaN gets `nan_key`. Both 0 and LAST_KEY turn back into a NaN.
INLINE KEY key_of(IN value, KEY nan_key) {
    const KEY bits = bits_of(value);
    if (!IS_FLOAT) {
        return IS_SIGNED ? bits ^ SIGN_BIT : bits;
    }
    return (KEY)(bits & ~SIGN_BIT) > INFINITY_BITS ? nan_key : bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

INLINE IN element_of(KEY key) {
    const KEY bits = IS_FLOAT && !(key & SIGN_BIT) ? ~key : IS_SIGNED ? key ^ SIGN_BIT : key;
    return FROM_BITS(bits);
}
