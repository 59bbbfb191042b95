#![no_main]

use openapi2mcp_fuzz::{Format, check};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| check(Format::Csv, bytes));
