//! Links the builtin library into a program.
//!
//! The library is embedded as LLVM's text form, cut into top-level items: functions, variables,
//! types, attribute groups and metadata nodes. A link gathers just the items that the program
//! reaches into one small module and parses that, so its cost does not grow with the library.
//!
//! `build/kernel_lib.rs` writes the text and a sorted index. Each record of the index is five `u32`:
//! the range of its key in the text, the range of its item, and its unit (source file). The keys are:
//!
//! | Key | Item |
//! |---|---|
//! | `common@name`, `nvptx@name`, `cpu@name` | a definition that every unit sees; a device's wins |
//! | `7@name`, `7%name`, `7#0`, `7!0` | what belongs to unit 7 alone |
//! | `7?@name` | unit 7's declaration of a symbol from elsewhere |

use std::collections::{HashMap, HashSet};

use inkwell::module::{Linkage, Module};

use super::llvm::read_text;
use crate::abi::Target;

static TEXT: &str = include_str!(concat!(env!("OUT_DIR"), "/kernel-lib.text"));
static INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/kernel-lib.index"));

/// Defines the builtins that `module` declares, with internal linkage. Names that the library does
/// not have stay undefined.
pub fn link(module: &Module, target: Target) -> Result<(), String> {
    let mut selection = Selection::new(target);
    let mut roots = Vec::new();
    for function in module.get_functions().filter(|f| f.as_global_value().is_declaration()) {
        let name = format!("@{}", function.get_name().to_string_lossy());
        if let Some(item) = selection.definition(&name) {
            selection.export(item, &name);
            roots.push(name);
        }
    }
    if roots.is_empty() {
        return Ok(());
    }

    let library = read_text(module.get_context(), &selection.into_text());
    let library = library.map_err(|error| format!("the builtin library is invalid: {error}"))?;
    library.set_triple(&module.get_triple());
    library.set_data_layout(&module.get_data_layout());
    module.link_in_module(library).map_err(|error| error.to_string())?;
    for function in roots.iter().filter_map(|name| module.get_function(&name[1..])) {
        function.set_linkage(Linkage::Internal);
    }
    Ok(())
}

pub fn defines(symbol: &str, target: Target) -> bool {
    Selection::new(target).definition(&format!("@{symbol}")).is_some()
}

#[derive(Clone, Copy)]
struct Item {
    /// Its place in the index.
    id: usize,
    unit: usize,
    text: &'static str,
}

fn find(key: &str) -> Option<Item> {
    let (records, _) = INDEX.as_chunks::<4>().0.as_chunks::<5>();
    let fields = |record: &[[u8; 4]; 5]| record.map(|field| u32::from_le_bytes(field) as usize);
    let key_of = |[start, end, ..]: [usize; 5]| &TEXT[start..end];
    let id = records.binary_search_by_key(&key, |record| key_of(fields(record))).ok()?;
    let [_, _, start, end, unit] = fields(&records[id]);
    Some(Item { id, unit, text: &TEXT[start..end] })
}

/// The items that a program reaches.
#[derive(Default)]
struct Selection {
    scope: &'static str,
    /// What each selected item is called in the gathered module.
    names: HashMap<usize, String>,
    /// The definitions that the program itself calls. Only these are visible to the linker.
    exported: HashSet<usize>,
    declared: HashSet<&'static str>,
    pending: Vec<Item>,
}

impl Selection {
    fn new(target: Target) -> Self {
        Self { scope: if target == Target::Host { "cpu" } else { "nvptx" }, ..Self::default() }
    }

    fn definition(&self, name: &str) -> Option<Item> {
        find(&format!("{}{name}", self.scope)).or_else(|| find(&format!("common{name}")))
    }

    fn export(&mut self, item: Item, name: &str) {
        self.exported.insert(item.id);
        self.names.insert(item.id, name.to_owned());
        self.pending.push(item);
    }

    /// Selects what `name` means in `unit`, and returns what to call it.
    fn resolve(&mut self, unit: usize, name: &'static str) -> &str {
        let own = find(&format!("{unit}{name}"));
        let Some(item) = own.or_else(|| self.definition(name)) else {
            if let Some(declaration) = find(&format!("{unit}?{name}"))
                && self.declared.insert(name)
            {
                self.pending.push(declaration);
            }
            return name;
        };
        self.names.entry(item.id).or_insert_with(|| {
            self.pending.push(item);
            match name.split_at(1) {
                (sigil @ ("#" | "!"), _) => format!("{sigil}{}", item.id),
                _ if own.is_some() => format!("{name}.{unit}"),
                _ => name.to_owned(),
            }
        })
    }

    /// The selected items and all that they refer to, as a module that ends in a NUL.
    fn into_text(mut self) -> String {
        // The parser needs a type's definition before its uses.
        let (mut types, mut others) = (String::new(), String::new());
        while let Some(item) = self.pending.pop() {
            let out = if item.text.starts_with('%') { &mut types } else { &mut others };
            let mut rest = item.text;
            if let Some(function) = rest.strip_prefix("define ") {
                let exported = self.exported.contains(&item.id);
                out.push_str(if exported { "define " } else { "define internal " });
                rest = function.strip_prefix("internal ").unwrap_or(function);
            }
            while let Some((before, name, after)) = split_at_reference(rest) {
                out.push_str(before);
                out.push_str(self.resolve(item.unit, name));
                rest = after;
            }
            out.push_str(rest);
        }
        types + &others
    }
}

/// Finds the first name of a top-level item: `@symbol`, `%struct.name`, `#0` or `!0`.
fn split_at_reference(text: &str) -> Option<(&str, &str, &str)> {
    let bytes = text.as_bytes();
    let mut quoted = false;
    let start = (0..bytes.len()).find(|&at| {
        quoted ^= bytes[at] == b'"';
        !quoted
            && match bytes[at..] {
                [b'@', ..] | [b'#' | b'!', b'0'..=b'9', ..] => true,
                [b'%', ..] => {
                    text[at..].starts_with("%struct.") || text[at..].starts_with("%union.")
                }
                _ => false,
            }
    })?;
    let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.$".contains(byte);
    let end = start + 1 + bytes[start + 1..].iter().take_while(in_name).count();
    Some((&text[..start], &text[start..end], &text[end..]))
}

#[cfg(test)]
mod tests {
    use inkwell::context::Context;

    use super::*;

    const GPU: Target = Target::Cuda { sm: 90, driver: 12040 };

    fn linked<'a>(context: &'a Context, program: &str, target: Target) -> Module<'a> {
        let module = read_text(context, program).unwrap();
        link(&module, target).unwrap();
        module.verify().unwrap();
        module
    }

    fn is_defined(module: &Module, name: &str) -> bool {
        module.get_function(name).is_some_and(|f| !f.as_global_value().is_declaration())
    }

    #[test]
    fn links_only_what_is_reached() {
        let context = Context::create();
        let module = linked(&context, "declare float @_Z3sinf(float)\ndeclare void @f()", GPU);
        assert!(is_defined(&module, "_Z3sinf") && is_defined(&module, "__nv_sinf"));
        assert!(!is_defined(&module, "f") && module.get_function("__nv_cosf").is_none());
        assert!(module.get_functions().count() < 40);
    }

    #[test]
    fn a_programs_own_overload_stays_its_own() {
        let program = "declare float @_Z6acospif(float)
            define float @_Z4acosf(float %x) { ret float %x }";
        for target in [GPU, Target::Host] {
            let context = Context::create();
            let module = linked(&context, program, target);
            let caller = module.get_function("_Z6acospif").unwrap().to_string();
            assert!(caller.contains("@_Z4acosf."), "{caller}");
        }
    }

    #[test]
    fn references_are_found_outside_strings() {
        let text = r#"asm "mov %1, @p #1" (%2, %struct.a) #10, !loop !3, @b.c("#;
        let names = std::iter::successors(split_at_reference(text), |at| split_at_reference(at.2));
        assert_eq!(names.map(|at| at.1).collect::<Vec<_>>(), ["%struct.a", "#10", "!3", "@b.c"]);
    }
}
