//! Turns `printf` records into text. A faulty kernel can write anything, so nothing is trusted.

use crate::abi::printf::{Class, Tag};
use crate::stdio::{self, Number};

/// Widths and precisions stop here, so that one conversion cannot take all memory.
const MAX_FIELD: usize = 1 << 16;

struct Item<'a> {
    tag: Tag,
    bytes: &'a [u8],
}

/// One `%[flags][width][.precision][vector][length]conversion`.
struct Specifier<'a> {
    flags: &'a [u8],
    width: Option<usize>,
    precision: Option<usize>,
    lanes: usize,
    /// The size that the length modifier gives an integer.
    integer_size: Option<usize>,
    conversion: char,
}

/// Up to 8 little-endian bytes.
pub fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |value, &byte| value << 8 | u64::from(byte))
}

pub fn render(mut records: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    while let Some(size) = records.get(..8).map(|size| number(size) as usize) {
        let Some(mut body) = records.get(8..size) else { break };
        let mut items = std::iter::from_fn(|| next_item(&mut body));
        if let Some(format) = items.next() {
            render_call(format.bytes, &mut items, &mut text);
        }
        records = &records[size..];
    }
    text
}

fn next_item<'a>(body: &mut &'a [u8]) -> Option<Item<'a>> {
    let (header, rest) = body.split_at_checked(8)?;
    let (tag, size) = (Tag::from_bits(number(&header[..4]) as u32)?, number(&header[4..]) as usize);
    *body = rest.get(size.next_multiple_of(8)..)?;
    Some(Item { tag, bytes: &rest[..size] })
}

fn render_call<'a>(
    mut format: &[u8],
    items: &mut impl Iterator<Item = Item<'a>>,
    text: &mut Vec<u8>,
) {
    loop {
        text.extend_from_slice(take_while(&mut format, |byte| byte != b'%'));
        let start = format;
        if !skip(&mut format, b"%") {
            return;
        }
        let converted =
            Specifier::parse(&mut format).and_then(|specifier| match specifier.conversion {
                '%' => Some(b"%".to_vec()),
                _ => specifier.convert(&items.next()?),
            });
        // A specifier that is malformed, or that does not suit its argument, is printed as it is.
        text.extend_from_slice(
            converted.as_deref().unwrap_or(&start[..start.len() - format.len()]),
        );
    }
}

fn take_while<'a>(rest: &mut &'a [u8], wanted: impl Fn(u8) -> bool) -> &'a [u8] {
    let taken;
    (taken, *rest) = rest.split_at(rest.iter().take_while(|&&byte| wanted(byte)).count());
    taken
}

fn skip(rest: &mut &[u8], prefix: &[u8]) -> bool {
    rest.strip_prefix(prefix).map(|after| *rest = after).is_some()
}

fn decimal(rest: &mut &[u8]) -> Option<usize> {
    let digits = take_while(rest, |byte| byte.is_ascii_digit());
    let append = |value: usize, digit: &u8| (value * 10 + usize::from(digit - b'0')).min(MAX_FIELD);
    (!digits.is_empty()).then(|| digits.iter().fold(0, append))
}

impl<'a> Specifier<'a> {
    fn parse(rest: &mut &'a [u8]) -> Option<Self> {
        const LENGTHS: [(&[u8], usize); 7] =
            [(b"hh", 1), (b"hl", 4), (b"h", 2), (b"ll", 8), (b"l", 8), (b"z", 8), (b"t", 8)];
        let flags = take_while(rest, |byte| b"-+ #0".contains(&byte));
        let width = decimal(rest);
        let precision = skip(rest, b".").then(|| decimal(rest).unwrap_or(0));
        let lanes = if skip(rest, b"v") { decimal(rest)? } else { 1 };
        let integer_size = LENGTHS.iter().find(|(text, _)| skip(rest, text)).map(|(_, size)| *size);
        let conversion = char::from(*rest.split_off_first()?);
        Some(Self { flags, width, precision, lanes, integer_size, conversion })
    }

    fn convert(&self, item: &Item) -> Option<Vec<u8>> {
        if item.tag.class == Class::String {
            let shown = &item.bytes[..item.bytes.len().min(self.precision.unwrap_or(usize::MAX))];
            return (self.conversion == 's').then(|| self.pad(shown));
        }
        let size = usize::from(item.tag.element_size);
        let elements = item.bytes.get(..size * self.lanes).filter(|_| (1..=8).contains(&size))?;
        let texts = elements.chunks(size).map(|element| self.element(item.tag.class, element));
        Some(texts.collect::<Option<Vec<_>>>()?.join(&b','))
    }

    fn element(&self, class: Class, bytes: &[u8]) -> Option<Vec<u8>> {
        let bits = number(bytes);
        let declared = self.integer_size.unwrap_or(if self.lanes > 1 { 8 } else { 4 });
        let unused = 64 - 8 * declared.min(bytes.len());
        let value = match (class, self.conversion, bytes.len()) {
            (Class::Float, _, 2) => Number::Float(half::f16::from_bits(bits as u16).to_f64()),
            (Class::Float, _, 4) => Number::Float(f32::from_bits(bits as u32).into()),
            (Class::Float, _, _) => Number::Float(f64::from_bits(bits)),
            (_, 'c', _) => return Some(self.pad(&bytes[..1])),
            (_, 'p', _) => return Some(self.pad(format!("{bits:#x}").as_bytes())),
            (_, 'd' | 'i', _) => Number::Signed(((bits << unused) as i64) >> unused),
            _ => Number::Unsigned((bits << unused) >> unused),
        };
        // The sign of a NaN is an accident of the hardware.
        let value = match value {
            Number::Float(float) if float.is_nan() => Number::Float(float.abs()),
            other => other,
        };
        let mut style = String::from_utf8_lossy(self.flags).into_owned();
        style.extend(self.width.map(|width| width.to_string()));
        style.extend(self.precision.map(|precision| format!(".{precision}")));
        stdio::format(&style, self.conversion, value)
    }

    fn pad(&self, text: &[u8]) -> Vec<u8> {
        let spaces = vec![b' '; self.width.unwrap_or(0).saturating_sub(text.len())];
        if self.flags.contains(&b'-') { [text, &spaces] } else { [&spaces, text] }.concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(format: &str, arguments: &[(Class, u8, &[u8])]) -> Vec<u8> {
        let mut body = Vec::new();
        for &(class, element_size, bytes) in
            [(Class::String, 1, format.as_bytes())].iter().chain(arguments)
        {
            body.extend(Tag { class, element_size }.to_bits().to_le_bytes());
            body.extend((bytes.len() as u32).to_le_bytes());
            body.extend(bytes);
            body.resize(body.len().next_multiple_of(8), 0);
        }
        [&(body.len() as u64 + 8).to_le_bytes()[..], &body].concat()
    }

    fn text(format: &str, arguments: &[(Class, u8, &[u8])]) -> String {
        String::from_utf8(render(&record(format, arguments))).unwrap()
    }

    #[test]
    fn formats_scalars_vectors_and_strings() {
        let minus_two = (Class::Integer, 4, &(-2i32).to_le_bytes()[..]);
        assert_eq!(text("%+05d %hhu %#x 100%%", &[minus_two; 3]), "-0002 254 0xfffffffe 100%");
        let floats = [1.5f32, -2.0, 0.25, 9.0].map(f32::to_le_bytes);
        assert_eq!(text("%.1v3hlf", &[(Class::Float, 4, floats.as_flattened())]), "1.5,-2.0,0.2");
        assert_eq!(text("%v2hhd", &[(Class::Integer, 1, &[255, 7])]), "-1,7");
        assert_eq!(text("[%-4.2s]", &[(Class::String, 1, b"abc")]), "[ab  ]");
    }

    #[test]
    fn an_argument_is_never_a_format() {
        assert_eq!(text("%s", &[(Class::String, 1, b"%n%s%d")]), "%n%s%d");
        assert_eq!(text("%n %s %d %", &[(Class::Integer, 8, &[1; 8][..]); 2]), "%n %s %d %");
    }

    #[test]
    fn damage_never_costs_an_earlier_record() {
        let mut random = fastrand::Rng::with_seed(11);
        for _ in 0..20_000 {
            let symbols = std::iter::repeat_with(|| {
                random.choice("%%%-+ #0.1239vhlzdixsfacpn*é".chars().collect::<Vec<_>>())
            });
            let format: String = symbols.flatten().take(6).collect();
            let bytes: Vec<u8> = (0..random.usize(..20)).map(|_| random.u8(..)).collect();
            let class = [Class::Integer, Class::Float, Class::String][random.usize(..3)];
            let mut damaged = record(&format, &[(class, random.u8(..10), &bytes)]);
            let index = random.usize(..damaged.len() * 2);
            damaged.get_mut(index).into_iter().for_each(|byte| *byte = random.u8(..));
            assert!(render(&[record("ok", &[]), damaged].concat()).starts_with(b"ok"));
        }
    }
}
