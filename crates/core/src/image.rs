//! A picture, in a format that model APIs take.

use std::fmt;
use std::sync::Arc;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::Diagnostic;

/// A PNG, JPEG, GIF or WebP picture.
#[derive(Clone, PartialEq, Eq)]
pub struct Image {
    media_type: &'static str,
    bytes: Arc<[u8]>,
}

impl Image {
    /// The size of one picture.
    pub const MAX_BYTES: usize = 20 << 20;

    /// Tells the format from the bytes, as names and declared types are often wrong and APIs check.
    pub fn new(bytes: Vec<u8>) -> Result<Self, Diagnostic> {
        if bytes.len() > Self::MAX_BYTES {
            return Err(Diagnostic::too_large(Self::MAX_BYTES as u64, "bytes"));
        }
        let media_type = match &*bytes {
            [0x89, b'P', b'N', b'G', ..] => "image/png",
            [0xFF, 0xD8, 0xFF, ..] => "image/jpeg",
            [b'G', b'I', b'F', b'8', ..] => "image/gif",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "image/webp",
            _ => {
                let message = "it is not a PNG, JPEG, GIF or WebP picture";
                return Err(Diagnostic::new("image", message, "convert it to PNG"));
            }
        };
        Ok(Self { media_type, bytes: bytes.into() })
    }

    /// Reads `data:image/png;base64,...`.
    pub fn from_data_url(url: &str) -> Result<Self, Diagnostic> {
        let encoded = url.split_once(";base64,").map(|(_, encoded)| encoded);
        let encoded = encoded.map(|encoded| String::from_iter(encoded.split_ascii_whitespace()));
        Self::new(encoded.and_then(|encoded| STANDARD.decode(encoded).ok()).ok_or_else(|| {
            let remedy = "write it as data:image/png;base64, and then the whole of the data";
            Diagnostic::new("image", "the data URL does not hold base64", remedy)
        })?)
    }

    /// Such as `image/png`.
    pub fn media_type(&self) -> &'static str {
        self.media_type
    }

    /// The file's contents.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The same in base64.
    pub fn base64(&self) -> String {
        STANDARD.encode(&self.bytes)
    }

    /// The same as a `data:` URL.
    pub fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.base64())
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} of {} bytes", self.media_type, self.bytes.len())
    }
}
