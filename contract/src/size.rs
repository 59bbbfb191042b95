//! Sizes: those of JSON, measured without writing it anywhere, and those that people write.

use std::io;

use serde::Serialize;

/// Hosts warn of larger results, and some refuse them.
pub const MAX_RESULT_BYTES: usize = 40_000;

/// The bytes of `value` as compact JSON, or some number past `limit`: measuring stops there.
pub fn json_size(value: &(impl Serialize + ?Sized), limit: usize) -> usize {
    let mut counter = Counter { bytes: 0, limit };
    // The only error is the counter's own, and then `bytes` is past the limit.
    let _ = serde_json::to_writer(&mut counter, value);
    counter.bytes
}

struct Counter {
    bytes: usize,
    limit: usize,
}

impl io::Write for Counter {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.bytes += bytes.len();
        if self.bytes > self.limit {
            Err(io::ErrorKind::FileTooLarge.into())
        } else {
            Ok(bytes.len())
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Bytes, or a number with a unit such as `KiB` or `MB`.
pub fn parse_size(text: &str) -> Result<usize, String> {
    let (digits, unit) = text.split_at(
        text.find(|c: char| !c.is_ascii_digit())
            .unwrap_or(text.len()),
    );
    let scale = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => Some(1),
        "kb" => Some(1_000),
        "mb" => Some(1_000_000),
        "gb" => Some(1_000_000_000),
        "k" | "kib" => Some(1 << 10),
        "m" | "mib" => Some(1 << 20),
        "g" | "gib" => Some(1 << 30),
        _ => None,
    };
    (digits.parse::<usize>().ok().zip(scale))
        .and_then(|(count, scale)| count.checked_mul(scale))
        .ok_or_else(|| "give a size such as 65536, 512KiB or 64MiB".into())
}

/// A size in the largest unit that holds it exactly.
pub fn show_size(bytes: usize) -> String {
    let units = [(30, "GiB"), (20, "MiB"), (10, "KiB")];
    match units
        .into_iter()
        .find(|&(shift, _)| bytes > 0 && bytes.trailing_zeros() >= shift)
    {
        Some((shift, unit)) => format!("{} {unit}", bytes >> shift),
        None => format!("{bytes} bytes"),
    }
}
