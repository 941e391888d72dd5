// In the style of a tutorial on images and samplers.
__kernel void shift(__read_only image2d_t input, __write_only image2d_t output, sampler_t sampler,
                    float2 by) {
    const int2 place = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(output, place, read_imagef(input, sampler, convert_float2(place) + 0.5f + by));
}
