//! Keeps NVIDIA's assembler from converting where LLVM means to truncate.
//!
//! LLVM stores the low bits of a register with a narrow `st`. If a float instruction wrote that
//! register, the assembler stores the number rounded to an integer instead. An explicit `cvt`
//! between integer types keeps the bits, and costs no instruction.

use std::collections::HashSet;

pub fn make_explicit(ptx: &str) -> String {
    let is_float = |part: &str| ["f16", "bf16", "f32", "f64"].iter().any(|ty| part.starts_with(ty));
    let float_lines = ptx
        .lines()
        .filter(|line| line.split_whitespace().any(|word| word.split('.').skip(1).any(is_float)));
    let floats: HashSet<_> = float_lines.flat_map(registers).collect();
    let mut text = String::with_capacity(ptx.len());
    for line in ptx.split_inclusive('\n') {
        text += rewrite(line, &floats).as_deref().unwrap_or(line);
    }
    text
}

fn registers(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|symbol: char| !symbol.is_ascii_alphanumeric() && symbol != '%');
    words.filter(|word| width(word).is_some())
}

/// By the names that LLVM gives its registers.
fn width(register: &str) -> Option<u32> {
    match register.trim_end_matches(|symbol: char| symbol.is_ascii_digit()) {
        "%rs" => Some(16),
        "%r" => Some(32),
        "%rd" => Some(64),
        _ => None,
    }
}

fn rewrite(line: &str, floats: &HashSet<&str>) -> Option<String> {
    let opcode = line.trim_start().strip_prefix("st.")?.split_whitespace().next()?;
    let stored: u32 = opcode.rsplit('.').next()?.get(1..)?.parse().ok()?;
    let (place, rest) = line.split_once("],")?;
    let (values, rest) = rest.split_once(';')?;
    let mut conversions = String::new();
    let mut operands = Vec::new();
    for (index, operand) in values.split(',').enumerate() {
        let register = registers(operand).next().filter(|register| floats.contains(register));
        match register.zip(register.and_then(width)).filter(|&(_, wide)| wide > stored) {
            Some((register, wide)) => {
                let low = format!("%low{index}");
                conversions +=
                    &format!(" .reg .b{wide} {low}; cvt.u{stored}.u{wide} {low}, {register};");
                operands.push(operand.replace(register, &low));
            }
            None => operands.push(operand.into()),
        }
    }
    let operands = operands.join(",");
    (!conversions.is_empty()).then(|| format!("\t{{{conversions}{place}],{operands}; }}{rest}"))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_narrow_stores_of_floats_change() {
        let same = "\tadd.rn.f64 \t%rd7, %rd2, %rd6;\n\tcvt.rn.f16.f32 \t%rs1, %r1;\n\
            \tst.global.b64 \t[%rd2], %rd7;\n\tst.shared.b32 \t[%rd2+4], %rd70;\n";
        assert_eq!(super::make_explicit(same), same);
        for (store, explicit) in [
            (
                "\tst.shared.b32 [%rd7], %rd7;\n",
                "\t{ .reg .b64 %low0; cvt.u32.u64 %low0, %rd7;\tst.shared.b32 [%rd7], %low0; }\n",
            ),
            (
                "\tst.v2.b8 [%rd1], {0, %rs1};\n",
                "\t{ .reg .b16 %low1; cvt.u8.u16 %low1, %rs1;\tst.v2.b8 [%rd1], {0, %low1}; }\n",
            ),
        ] {
            assert_eq!(super::make_explicit(&[same, store].concat()), [same, explicit].concat());
        }
    }
}
