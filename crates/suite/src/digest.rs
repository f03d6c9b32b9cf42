//! Hashes of what identifies a task.

/// A BLAKE3 hash of labelled parts, each after its length so that no two sequences run together.
#[derive(Default)]
pub(crate) struct Digest(blake3::Hasher);

impl Digest {
    pub(crate) fn add(&mut self, label: &str, content: impl AsRef<[u8]>) {
        for part in [label.as_bytes(), content.as_ref()] {
            self.0.update(&(part.len() as u64).to_le_bytes()).update(part);
        }
    }

    pub(crate) fn finish(&self) -> [u8; 16] {
        let mut digest = [0; 16];
        self.0.finalize_xof().fill(&mut digest);
        digest
    }
}

pub(crate) fn hex(digest: [u8; 16]) -> String {
    format!("{:032x}", u128::from_be_bytes(digest))
}
