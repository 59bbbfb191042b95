//! The page of `inspect --format html`. See [`write_page`].

use std::io::{self, Write};

const PAGE: &str = include_str!("../report/page.html");
const STYLE: &str = include_str!("../report/page.css");
const SCRIPT: &str = include_str!("../report/page.js");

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
    write!(out, "</script>\n<script>\n{SCRIPT}</script>\n")
}
