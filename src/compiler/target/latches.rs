//! Ends loops in the form that `ptxas` can count, and therefore unroll.
//!
//! It wants "jump back while not equal". LLVM often writes "leave if equal, else jump back", and
//! compares bare bits, which `ptxas` takes for unsigned numbers.

use std::collections::{HashMap, HashSet};

const OPPOSITES: [(&str, &str); 3] = [("eq", "ne"), ("lt", "ge"), ("gt", "le")];
const INTEGERS: [&str; 6] = ["b32", "s32", "u32", "b64", "s64", "u64"];

pub fn straighten(ptx: &str) -> String {
    ptx.split_inclusive("\n}\n").map(straighten_function).collect()
}

fn straighten_function(text: &str) -> String {
    let mut lines: Vec<String> = text.split_inclusive('\n').map(str::to_owned).collect();
    let mut mentions = HashMap::<_, Vec<_>>::new();
    for (index, line) in text.lines().enumerate() {
        words(line)
            .filter(|word| word.starts_with("%p"))
            .for_each(|word| mentions.entry(word).or_default().push(index));
    }
    let (mut passed, parsed) =
        (HashSet::new(), text.lines().map(|line| words(line).collect()).collect::<Vec<Vec<_>>>());
    for (index, pair) in parsed.windows(2).enumerate() {
        match (&pair[0][..], &pair[1][..]) {
            ([label, ..], _) if label.starts_with("$L__") => _ = passed.insert(label),
            ([predicate, "bra", target], next) if !lines[index].contains('!') => {
                let Some(&[source, _]) = mentions.get(predicate).map(Vec::as_slice) else {
                    continue;
                };
                let back = match next {
                    _ if passed.contains(target) => None,
                    ["bra.uni", back] if passed.contains(back) => Some(back),
                    _ => continue,
                };
                let Some(comparison) = comparison(&lines[source], back.is_some()) else { continue };
                lines[source] = comparison;
                if let Some(back) = back {
                    lines[index] = format!("\t@{predicate} bra \t{back};\n");
                    lines[index + 1] = format!("\tbra.uni \t{target};\n");
                }
            }
            _ => {}
        }
    }
    lines.concat()
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|symbol: char| !symbol.is_ascii_alphanumeric() && !"%$_.".contains(symbol))
        .filter(|word| !word.is_empty())
}

/// `None` unless the line is a plain comparison of integers.
fn comparison(line: &str, is_inverted: bool) -> Option<String> {
    let (opcode, operands) =
        line.trim_start().strip_prefix("setp.")?.split_once(char::is_whitespace)?;
    let (test, ty) = opcode
        .split_once('.')
        .filter(|(_, ty)| INTEGERS.contains(ty) && !operands.contains('|'))?;
    let (_, opposite) =
        OPPOSITES.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]).find(|(own, _)| *own == test)?;
    Some(format!(
        "\tsetp.{}.{} {operands}",
        if is_inverted { opposite } else { test },
        ty.replace('b', "s")
    ))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_jump_back_on_its_own_predicate_changes() {
        let latch = |test: &str, taken: &str, other: &str, rest: &str| {
            format!(
                "$L__BB0_1:\n\tsetp.{test} \t%p1, %r1, 8;\n\t@%p1 bra \t$L__BB0_{taken};\n\tbra.uni \t$L__BB0_{other};\n{rest}\n}}\n"
            )
        };
        assert_eq!(
            super::straighten(&latch("eq.b32", "2", "1", "")),
            latch("ne.s32", "1", "2", "")
        );
        assert_eq!(
            super::straighten(&latch("ge.u64", "2", "1", "")),
            latch("lt.u64", "1", "2", "")
        );
        assert_eq!(
            super::straighten(&latch("ne.b32", "1", "2", "")),
            latch("ne.s32", "1", "2", "")
        );
        for text in [
            latch("eq.b32", "2", "3", ""),
            latch("lt.f32", "2", "1", ""),
            latch("eq.b32", "2", "1", "\tselp.b32 %r2, 1, 0, %p1;"),
        ] {
            assert_eq!(super::straighten(&text), text);
        }
    }
}
