//! The shapes of GPU code that speed depends on. `tests/api/specialize.c` checks the results.

use super::*;
use crate::abi::{ArgumentKind, Fact};
use crate::compiler::{Input, Options, Stage, build};

const GPU: Target = Target::Cuda { sm: 90, driver: 12040 };
const SIZE: u32 = 1024;

fn artifact(source: &str) -> Artifact {
    let options = Options::parse("", Stage::Build).unwrap();
    let outcome = build(&Input::Source { text: source.as_bytes(), headers: &[] }, &options, GPU);
    outcome.value.unwrap_or_else(|| panic!("{}", outcome.log)).1
}

fn general(source: &str) -> String {
    String::from_utf8(artifact(source).modules.concat()).unwrap()
}

/// The suggested plans for a square range with distinct buffers, where each integer is [`SIZE`].
fn variants(source: &str) -> Vec<(Plan, Option<String>)> {
    let artifact = artifact(source);
    let kernel = &artifact.kernels[0];
    let arguments = kernel.arguments.iter().map(|argument| match argument.kind {
        ArgumentKind::Global => Fact::Buffer { apart: true, aligned: true },
        _ => Fact::Integer(SIZE.into()),
    });
    let (global, arguments) = ([SIZE, SIZE, 1], arguments.collect());
    let facts =
        Facts { local: [16, 16, 1], global: global.map(Some), offset_is_zero: true, arguments };
    let draft = Draft::new(&artifact, kernel, &facts, &Demand { global, units: 132 }, GPU).unwrap();
    let text = |plan| draft.generate(plan).unwrap().map(|ptx| String::from_utf8(ptx).unwrap());
    draft.plans.iter().map(|plan| (*plan, text(plan))).collect()
}

fn product(row: usize, column: usize) -> String {
    format!(
        "kernel void k(global float *c, global float *a, global float *b, int n) {{
            int y = get_global_id({row}), x = get_global_id({column});
            for (int i = 0; i < n; i++) c[y * n + x] += a[y * n + i] * b[i * n + x]; }}"
    )
}

#[test]
fn merged_work_items_share_wide_loads() {
    let all = variants(&product(1, 0));
    assert!(all.iter().all(|(plan, _)| !plan.transposed));
    let ptx = all.into_iter().find(|(plan, _)| plan.merged == [4, 4, 1]).unwrap().1.unwrap();
    let count = |text| ptx.matches(text).count();
    assert_eq!(count("ld.global.nc"), count("ld.global.nc.v4"), "{ptx}");
    assert_eq!(count("fma.rn"), 8 * count("ld.global.nc"), "{ptx}");
}

#[test]
fn scattered_accesses_suggest_transposing() {
    assert!(variants(&product(0, 1)).iter().any(|(plan, ptx)| plan.transposed && ptx.is_some()));
}

#[test]
fn work_items_that_may_wait_for_each_other_are_not_merged() {
    for body in [
        "while (atomic_cmpxchg(p, 0, 1)); p[1]++; atomic_xchg(p, 0);",
        "while (*(volatile global int *)p != get_global_id(0)); *p += 1;",
        "if (get_global_id(0) + get_global_id(1) > p[0]) return; barrier(CLK_GLOBAL_MEM_FENCE); p[get_global_id(0)]++;",
        "int lane; asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(lane)); p[get_global_id(0)] = lane;",
    ] {
        let all = variants(&format!("kernel void k(global int *p) {{ {body} }}"));
        assert!(all.iter().all(|(plan, ptx)| plan.merged == [1; 3] || ptx.is_none()), "{body}");
    }
}

#[test]
fn the_assembler_cannot_fold_an_approximation() {
    let source = "kernel void k(global float *p, int n) { p[get_global_id(0)] /= n - 1; }";
    let ptx = variants(source).swap_remove(0).1.unwrap();
    let reciprocal = ptx.lines().find(|line| line.contains("rcp.approx")).unwrap();
    assert!(ptx.contains("ld.const") && !reciprocal.contains("0f"), "{ptx}");
}

#[test]
fn private_arrays_live_in_registers() {
    let ptx = general(
        "void step(float *a) { for (int i = 0; i < 19; i++) a[i] = log(a[i] + a[(i + 7) % 19]); }
        kernel void k(global float *p) { float a[19];
            for (int i = 0; i < 19; i++) a[i] = exp(p[i]);
            step(a); step(a); step(a); *p = a[0] + a[18]; }",
    );
    assert!(!ptx.contains(".local") && !ptx.contains("call"), "{ptx}");
}

#[test]
fn only_common_elements_come_from_the_constant_bank() {
    let reading = |index| {
        general(&format!(
            "constant int t[] = {{4, 8, 15, 16, 23, 42}};
            kernel void k(global int *p, int n) {{ p[get_global_id(0)] = t[{index}]; }}"
        ))
    };
    assert!(reading("n").contains("ld.const"));
    assert!(!reading("get_local_id(0)").contains("ld.const"));
}

#[test]
fn a_pragma_unrolls_within_reason() {
    let products = |count: u32| {
        let source = format!(
            "kernel void k(global float *p, int n) {{ float x = *p;
                _Pragma(\"unroll {count}\") for (int i = 0; i < n; i++) x *= x; *p = x; }}"
        );
        general(&source).matches("mul.rn").count()
    };
    assert!(products(64) >= 64 && products(100_000_000) < 64);
}

#[test]
fn lanes_of_a_product_are_fused_into_their_sum() {
    for (sum, fused) in [("d.x + d.y + d.z", 2), ("d.lo - d.hi", 2), ("d.x - d.x", 0)] {
        let ptx = general(&format!(
            "kernel void k(global float2 *out, global float4 *p) {{
                float4 d = p[0] * p[1]; *out = {sum}; }}"
        ));
        assert_eq!(ptx.matches("fma.rn").count(), fused, "{ptx}");
    }
}

#[test]
fn only_switching_contraction_off_stops_fusing_across_statements() {
    for (switch, is_fused) in [("ON", true), ("DEFAULT", true), ("OFF", false)] {
        let ptx = general(&format!(
            "#pragma OPENCL FP_CONTRACT {switch}
            kernel void k(global float *p) {{ float t = p[1] * p[2]; *p = t + p[3]; }}"
        ));
        assert_eq!(ptx.contains("fma.rn"), is_fused, "{ptx}");
    }
}

#[test]
fn a_write_through_a_stored_pointer_rules_out_the_read_only_cache() {
    let is_cached = |write| {
        let source = format!(
            "__attribute__((noinline)) void set(global ulong *at) {{ {write} = 1; }}
            kernel void k(global int *out, global int *in, global ulong *at) {{
                set(at); out[get_global_id(0)] = in[get_global_id(0)]; }}"
        );
        variants(&source).swap_remove(0).1.unwrap().contains("ld.global.nc")
    };
    assert!(is_cached("*at") && !is_cached("*(global int *)*at"));
}

#[test]
fn one_index_into_elements_of_two_sizes_is_two_addresses() {
    let ptx = general(
        "kernel void k(global float *out, global float *in, uint n) { uint i = n & 255;
            *out = ((global float4 *)in)[i].x - in[i]; }",
    );
    assert_eq!(ptx.matches("ld.global.b32").count(), 2, "{ptx}");
}

#[test]
fn sums_go_to_the_multiplier_only_among_bit_operations() {
    let moved = |step| {
        let source = format!(
            "kernel void k(global uint *p) {{ uint a = p[0], b = p[1], c = p[2];
                for (int i = 0; i < 32; i++) {{ uint next = {step}; a = b; b = c; c = next; }}
                p[get_global_id(0)] = c; }}"
        );
        general(&source).matches("mad.lo.u32").count()
    };
    assert!(moved("rotate(a + (b ^ c) + c, 7u)") >= 32);
    assert_eq!(moved("a + b * c + c"), 0);
}
