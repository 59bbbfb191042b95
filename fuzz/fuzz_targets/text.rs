#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| openapi2mcp_fuzz::check_text(bytes));
