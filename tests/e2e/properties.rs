//! The properties of the fuzz targets, on bytes from fixed seeds. `SEEDS=100000` tries more.

#[path = "../../fuzz/src/lib.rs"]
mod fuzz;

use std::{env, panic};

use fastrand::Rng;

use fuzz::Format;

fn for_each_seed(check: impl Fn(&[u8]) + panic::RefUnwindSafe) {
    let seeds = env::var("SEEDS").map_or(400, |count| count.parse().unwrap());
    let mut failed = Vec::new();
    for seed in 0..seeds {
        let mut random = Rng::with_seed(seed);
        let bytes: Vec<u8> = (0..random.usize(..160)).map(|_| random.u8(..)).collect();
        if panic::catch_unwind(|| check(&bytes)).is_err() {
            failed.push(seed);
        }
    }
    assert!(failed.is_empty(), "these seeds failed: {failed:?}");
}

macro_rules! formats {
    ($($test:ident: $format:ident,)*) => {$(
        #[test]
        fn $test() {
            for_each_seed(|bytes| fuzz::check(Format::$format, bytes));
        }
    )*};
}

formats! {
    json: Json,
    json_lines: JsonLines,
    xml: Xml,
    html: Html,
    yaml: Yaml,
    csv: Csv,
    form: Form,
    events: Events,
}

#[test]
fn text() {
    for_each_seed(fuzz::check_text);
}
