//! Git's binary patches: zlib, in lines of base 85.

use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::read::ZlibDecoder;
use flate2::write::ZlibEncoder;

use super::{MAX_FILE_BYTES, Version};

const DIGITS: &[u8; 85] =
    b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
/// The first letter of a line gives its length in bytes, from 1.
const LENGTHS: &[u8; 52] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz";

pub(super) fn write(
    out: &mut String,
    old: Option<&Version>,
    new: Option<&Version>,
) -> io::Result<()> {
    let bytes = new.map_or(&[][..], |new| &new.bytes);
    let mut packer = ZlibEncoder::new(Vec::new(), Compression::fast());
    packer.write_all(bytes)?;
    *out += &format!("index {}..{}\n", object_name(old), object_name(new));
    *out += &format!("GIT binary patch\nliteral {}\n", bytes.len());
    for line in packer.finish()?.chunks(LENGTHS.len()) {
        out.push(LENGTHS[line.len() - 1].into());
        for group in line.chunks(4) {
            let word = (0..4).fold(0, |word, at| word << 8 | *group.get(at).unwrap_or(&0) as usize);
            let digit = |place| char::from(DIGITS[word / 85_usize.pow(place) % 85]);
            out.extend((0..5).rev().map(digit));
        }
        out.push('\n');
    }
    out.push('\n');
    Ok(())
}

/// Git applies a binary patch only if it names both states in full.
fn object_name(version: Option<&Version>) -> String {
    let Some(Version { bytes, .. }) = version else { return "0".repeat(40) };
    let mut hash = sha1_smol::Sha1::from(format!("blob {}\0", bytes.len()));
    hash.update(bytes);
    hash.digest().to_string()
}

/// The new contents, from a block whose first line is `literal N` or `delta N`.
pub(super) fn apply(block: &[&str], old: &[u8]) -> Option<Vec<u8>> {
    let (heading, lines) = block.split_first()?;
    let (kind, size) = heading.split_once(' ')?;
    let mut packed = Vec::new();
    for line in lines {
        let (letter, digits) = line.as_bytes().split_first()?;
        let end = packed.len() + 1 + memchr::memchr(*letter, LENGTHS)?;
        for group in digits.chunks(5) {
            let word = group.iter().try_fold(0_u32, |word, digit| {
                word.checked_mul(85)?.checked_add(memchr::memchr(*digit, DIGITS)? as u32)
            })?;
            packed.extend(word.to_be_bytes());
        }
        packed.truncate(end);
    }
    let mut bytes = Vec::new();
    ZlibDecoder::new(&*packed).take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    match kind {
        _ if size.parse() != Ok(bytes.len()) => None,
        "literal" => Some(bytes),
        _ => follow_delta(&bytes, old),
    }
}

/// A delta is two sizes, then steps that copy from the old contents or bring their own.
fn follow_delta(mut delta: &[u8], old: &[u8]) -> Option<Vec<u8>> {
    for _ in 0..2 {
        delta = &delta[1 + delta.iter().position(|byte| *byte < 0x80)?..];
    }
    let mut new = Vec::new();
    while let Some(&step) = delta.split_off_first() {
        if step < 0x80 {
            new.extend(delta.split_off(..usize::from(step))?);
            continue;
        }
        let mut fields = [0; 8];
        for bit in (0..7).filter(|bit| step >> bit & 1 == 1) {
            fields[bit] = *delta.split_off_first()?;
        }
        let fields = u64::from_le_bytes(fields);
        let length = Some((fields >> 32) as usize).filter(|length| *length > 0).unwrap_or(1 << 16);
        new.extend(old.get(fields as u32 as usize..)?.get(..length)?);
        if new.len() as u64 > MAX_FILE_BYTES {
            return None;
        }
    }
    Some(new)
}
