//! The baseline for reading a store: parses each line of the given files as JSON, and does no more.

use std::io::{BufRead, BufReader};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut lines = 0;
    for path in std::env::args_os().skip(1) {
        let (mut reader, mut line) =
            (BufReader::with_capacity(1 << 20, std::fs::File::open(path)?), String::new());
        while reader.read_line(&mut line)? > 0 {
            std::hint::black_box(serde_json::from_str::<serde_json::Value>(&line)?);
            line.clear();
            lines += 1;
        }
    }
    println!("{lines}");
    Ok(())
}
