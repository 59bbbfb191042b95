//! Any bytes as a spec give contracts, or an error that says something.

#![no_main]

use openapi2mcp_codegen::{Fetched, Inputs, Options, Source, compile};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // A spec from a URL reaches no file, and every download is answered from memory.
    let bytes = bytes.to_vec();
    let options = Options {
        max_bytes: 1 << 20,
        fetch: Some(Box::new(move |url, _| {
            if url.path() != "/spec" {
                return Err("there is no such file".into());
            }
            let (url, bytes) = (url.clone(), bytes.clone());
            Ok(Fetched { url, bytes })
        })),
        ..Options::default()
    };
    let outcome = compile(Inputs {
        spec: Source::Url("https://api.test/spec".parse().unwrap()),
        curation: None,
        name: None,
        fallback_name: "fuzz".into(),
        options,
    });
    if let Err(error) = outcome.compiled {
        assert!(!error.to_string().is_empty());
    }
});
