//! The page of `inspect --format html`. See [`write_page`].

use std::io::{self, Write};

const PAGE: &str = include_str!("../report/page.html");
const STYLE: &str = concat!(
    include_str!("../report/page.css"),
    include_str!("../report/print.css")
);

/// The script's modules, each after those that it imports. They are joined into one, so no two may
/// declare the same name.
const MODULES: [&str; 13] = [
    include_str!("../report/data.js"),
    include_str!("../report/dom.js"),
    include_str!("../report/graph.js"),
    include_str!("../report/search.js"),
    include_str!("../report/concerns.js"),
    include_str!("../report/tree.js"),
    include_str!("../report/contract.js"),
    include_str!("../report/sections.js"),
    include_str!("../report/overview.js"),
    include_str!("../report/tools.js"),
    include_str!("../report/views.js"),
    include_str!("../report/print.js"),
    include_str!("../report/page.js"),
];

/// Writes one self-contained page that shows a report, given as JSON.
///
/// # Errors
///
/// Only those of `out`.
pub fn write_page(json: &[u8], out: &mut dyn Write) -> io::Result<()> {
    write!(
        out,
        "{PAGE}<style>\n{STYLE}</style>\n<script id=\"report\" type=\"application/json\">"
    )?;
    // JSON has `<` only inside strings, where the escape means the same and cannot end the element.
    for (index, part) in json.split(|&byte| byte == b'<').enumerate() {
        if index > 0 {
            out.write_all(br"\u003c")?;
        }
        out.write_all(part)?;
    }
    writeln!(out, "</script>\n<script type=\"module\">")?;
    for module in MODULES {
        write_without_imports(module, out)?;
    }
    writeln!(out, "</script>")
}

fn write_without_imports(module: &str, out: &mut dyn Write) -> io::Result<()> {
    let mut is_import = false;
    for line in module.lines() {
        if is_import || line.starts_with("import ") {
            is_import = !line.ends_with(';');
        } else {
            writeln!(out, "{line}")?;
        }
    }
    Ok(())
}
