//! Parses a JSON file once for each line of standard input, and answers with an empty line.

use std::error::Error;
use std::hint::black_box;
use std::{env, fs, io};

fn main() -> Result<(), Box<dyn Error>> {
    let text = fs::read_to_string(env::args_os().nth(1).ok_or("usage: parse FILE")?)?;
    for line in io::stdin().lines() {
        line?;
        black_box(serde_json::from_str::<serde_json::Value>(&text)?);
        println!();
    }
    Ok(())
}
