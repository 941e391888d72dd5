// A kernel of your own. Each time that you save this file, it is built and run again.
//
// @param strength 0.8 0 2
// @param radius 0.5 0 1
//
// A "@param NAME DEFAULT MIN MAX" line gives a slider, and a float argument in the same order.
// "@type f32" sets the output's type, and "@shape n c h/2 w/2" its size; both are the input's by default.

// There is a work-item for each output pixel, and some to spare.
__kernel void process(TENSORS, float strength, float radius) {
    const int x = get_global_id(0);
    const int y = get_global_id(1);
    const int n = get_global_id(2);
    if (x >= target.size.w || y >= target.size.h) {
        return;
    }
    const float2 place = (float2)(x + 0.5f, y + 0.5f) / (float2)(target.size.w, target.size.h) * 2.0f - 1.0f;
    const float gain = max(0.0f, 1.0f - strength * max(0.0f, length(place) - radius));
    for (int c = 0; c < target.size.c; ++c) {
        OUT_AT(n, c, y, x) = FROM_FLOAT(OUT)(gain * TO_FLOAT(IN)(IN_AT(n, c, y, x)));
    }
}
