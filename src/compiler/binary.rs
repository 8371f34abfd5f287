//! Program binaries: PTX for people and CUDA's tools, with the program itself in leading comments.
//!
//! ```text
//! // Verdigris program binary, format 1
//! // checksum: <BLAKE3 of all that follows this line, in hexadecimal>
//! // kind: object | library | executable
//! // options: <build options>
//! // ir: <LLVM bitcode from the front end, in base64, over many such lines>
//! // end
//! <PTX, which is never read back>
//! ```
//!
//! Every later release reads this format. A reader skips fields that it does not know.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::target::ptx;
use super::{Options, Stage, Unit, UnitKind};
use crate::abi::Artifact;

pub const TITLE: &str = "// Verdigris program binary, format ";
const FORMAT: &str = "1";
const END: &str = "// end";

const KINDS: [(UnitKind, &str); 3] = [
    (UnitKind::Object, "object"),
    (UnitKind::Library, "library"),
    (UnitKind::Executable, "executable"),
];

pub fn encode(unit: &Unit, artifact: Option<&Artifact>) -> Vec<u8> {
    let (_, kind) =
        KINDS.iter().find(|(kind, _)| *kind == unit.kind).expect("every kind is listed");
    let mut body = format!("// kind: {kind}\n// options: {}\n", unit.options.to_text());
    for line in unit.bitcode.chunks(768) {
        body += &format!("// ir: {}\n", BASE64_STANDARD.encode(line));
    }
    body += &format!("{END}\n{}", ptx::listing(artifact.map_or(&[], |artifact| &artifact.modules)));
    format!("{TITLE}{FORMAT}\n// checksum: {}\n{body}", blake3::hash(body.as_bytes())).into_bytes()
}

pub fn decode(bytes: &[u8]) -> Result<Unit, String> {
    let damaged = || "the program binary is cut short or damaged".to_owned();
    if !bytes.starts_with(TITLE.as_bytes()) {
        return Err("this is not a program binary made by Verdigris".into());
    }
    // Programs that take a binary for a C string store it with a NUL.
    let text = str::from_utf8(&bytes[TITLE.len()..]).map_err(|_| damaged())?.trim_end_matches('\0');
    let (format, text) = text.split_once('\n').ok_or_else(damaged)?;
    if format != FORMAT {
        return Err(format!(
            "the program binary has format {format:.20}; this release reads {FORMAT}"
        ));
    }
    let (checksum, body) = text.split_once('\n').ok_or_else(damaged)?;
    if checksum != format!("// checksum: {}", blake3::hash(body.as_bytes())) {
        return Err(damaged());
    }

    let (mut kind, mut options, mut bitcode) = (None, Options::default(), Vec::new());
    for line in body.lines().take_while(|&line| line != END) {
        match line.split_once(": ").ok_or_else(damaged)? {
            ("// kind", name) => kind = KINDS.iter().find(|(_, known)| *known == name),
            ("// options", text) => options = Options::parse(text, Stage::Build)?,
            ("// ir", text) => {
                BASE64_STANDARD.decode_vec(text, &mut bitcode).map_err(|_| damaged())?
            }
            _ => {}
        }
    }
    Ok(Unit { kind: kind.ok_or_else(damaged)?.0, options: options.code, bitcode: bitcode.into() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn units_survive_and_damage_is_refused() {
        let mut random = fastrand::Rng::with_seed(2);
        let options = Options::parse("-g -cl-nv-maxrregcount=40", Stage::Build).unwrap().code;
        for _ in 0..500 {
            let bitcode = (0..random.usize(..3000)).map(|_| random.u8(..)).collect();
            let unit = Unit { kind: KINDS[random.usize(..3)].0, options: options.clone(), bitcode };
            let mut bytes = encode(&unit, None);
            assert_eq!(decode(&bytes).unwrap(), unit);
            assert_eq!(decode(&[&bytes[..], b"\0"].concat()).unwrap(), unit);

            let at = random.usize(..bytes.len());
            assert!(decode(&bytes[..at]).is_err());
            bytes[at] ^= random.u8(1..);
            assert!(decode(&bytes).is_err());
        }
    }
}
