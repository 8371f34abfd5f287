float4 pull(float4 on, float4 from) {
    float4 d = (float4)(from.xyz - on.xyz, 0.0f);
    float inverse = rsqrt(dot(d, d) + 0.01f);
    return d * (from.w * inverse * inverse * inverse);
}

kernel void nbody_naive(global float4 *force, global const float4 *body, int n) {
    int i = get_global_id(0);
    float4 sum = 0.0f;
    for (int j = 0; j < n; j++) sum += pull(body[i], body[j]);
    force[i] = sum;
}

kernel void nbody_tiled(global float4 *force, global const float4 *body, int n, local float4 *tile) {
    int id = get_local_id(0), size = get_local_size(0);
    float4 me = body[get_global_id(0)], sum = 0.0f;
    for (int base = 0; base < n; base += size) {
        tile[id] = body[base + id];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < size; j++) sum += pull(me, tile[j]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    force[get_global_id(0)] = sum;
}

float uniform(uint *state) {
    *state ^= *state << 13;
    *state ^= *state >> 17;
    *state ^= *state << 5;
    return ((*state >> 8) + 1) / 16777216.0f;
}

kernel void monte_carlo_pi(global float *hits, global const uint *seed, int samples) {
    uint state = seed[get_global_id(0)] | 1, count = 0;
    for (int i = 0; i < samples; i++) {
        float x = uniform(&state), y = uniform(&state);
        if (x * x + y * y <= 1.0f) count++;
    }
    hits[get_global_id(0)] = count;
}

kernel void monte_carlo_paths(global float *average, global const uint *seed, int steps, float volatility) {
    uint state = seed[get_global_id(0)] | 1;
    float price = 1.0f, sum = 0.0f;
    for (int i = 0; i < steps; i++) {
        float radius = sqrt(-2.0f * log(uniform(&state)));
        price *= exp(volatility * radius * cos(2.0f * M_PI_F * uniform(&state)));
        sum += price;
    }
    average[get_global_id(0)] = sum / steps;
}

kernel void black_scholes(global double *call, global const double *spot, global const double *years, double rate, double volatility) {
    size_t i = get_global_id(0);
    double s = 0.5 + spot[i], t = 0.25 + years[i], spread = volatility * sqrt(t);
    double d = (log(s) + rate * t) / spread + 0.5 * spread;
    call[i] = 0.5 * (s * erfc(-d * M_SQRT1_2) - exp(-rate * t) * erfc((spread - d) * M_SQRT1_2));
}

// Fixed point with 24 fractional bits, so that the count is the same on every machine.
kernel void mandelbrot(global uint *out, int n, int limit) {
    int cx = get_global_id(0) * ((3 << 24) / n) - (2 << 24), cy = get_global_id(1) * ((3 << 24) / n) - (3 << 23);
    int x = 0, y = 0, count = 0;
    for (; count < limit; count++) {
        long xx = (long)x * x, yy = (long)y * y;
        if (xx + yy > 4L << 48) break;
        y = ((long)x * y >> 23) + cy;
        x = ((xx - yy) >> 24) + cx;
    }
    out[get_global_id(1) * n + get_global_id(0)] = count;
}

kernel void sha1_block(global uint *digest, global const uint *message) {
    uint i = get_global_id(0), w[80];
    uint a = 0x67452301, b = 0xefcdab89, c = 0x98badcfe, d = 0x10325476, e = 0xc3d2e1f0;
    for (int t = 0; t < 16; t++) w[t] = message[t] ^ i;
#pragma unroll
    for (int t = 0; t < 80; t++) {
        if (t >= 16) w[t] = rotate(w[t - 3] ^ w[t - 8] ^ w[t - 14] ^ w[t - 16], 1u);
        uint f = t < 20 ? bitselect(d, c, b) + 0x5a827999 : t < 40 ? (b ^ c ^ d) + 0x6ed9eba1
               : t < 60 ? bitselect(b, c, b ^ d) + 0x8f1bbcdc : (b ^ c ^ d) + 0xca62c1d6;
        uint next = rotate(a, 5u) + f + e + w[t];
        e = d; d = c; c = rotate(b, 30u); b = a; a = next;
    }
    digest[i] = a ^ b ^ c ^ d ^ e;
}

kernel void fnv_strings(global uint *bucket, global const uchar *text, int length, uint buckets) {
    size_t i = get_global_id(0);
    ulong hash = 0xcbf29ce484222325;
    for (int j = 0; j < length; j++) hash = (hash ^ text[i * length + j]) * 0x100000001b3;
    bucket[i] = hash % buckets;
}
