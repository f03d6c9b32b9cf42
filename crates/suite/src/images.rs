//! A task's pictures. Files are read again when they are sent, so a suite need not fit in memory.

use std::path::{Path, PathBuf};

use pi_eval_core::file::read_up_to;
use pi_eval_core::text::excerpt;
use pi_eval_core::{Diagnostic, Image};

/// A picture that goes with a prompt.
#[derive(Clone, Debug)]
pub struct Picture {
    source: Source,
    pub(crate) digest: [u8; 32],
}

#[derive(Clone, Debug)]
enum Source {
    File(PathBuf),
    Inline(Image),
}

impl Picture {
    /// A data URL, or a file in `dir`, which is `None` if the suite may read no file.
    pub(crate) fn new(written: &str, dir: Option<&Path>) -> Result<Self, Diagnostic> {
        let written = written.trim();
        let fault = |why: &str, remedy| {
            Err(Diagnostic::new("image", format!("the image {} {why}", excerpt(written)), remedy))
        };
        let source = match dir {
            _ if written.starts_with("data:") => Source::Inline(Image::from_data_url(written)?),
            _ if written.starts_with("http://") || written.starts_with("https://") => {
                return fault("is a web address", "download it, and name the file");
            }
            None => return fault("is a file, but this suite is not", "give it as a data URL"),
            Some(dir) => {
                let path = written.strip_prefix("file://").unwrap_or(written);
                Source::File(dir.join(path.replace('\\', "/")))
            }
        };
        Ok(Self { digest: digest(&source.read()?), source })
    }

    /// Its file, unless the suite holds the picture itself.
    pub fn path(&self) -> Option<&Path> {
        if let Source::File(path) = &self.source { Some(path) } else { None }
    }

    /// The picture, as it was when the suite was loaded.
    pub fn read(&self) -> Result<Image, Diagnostic> {
        let image = self.source.read()?;
        match self.path() {
            Some(path) if digest(&image) != self.digest => {
                let message = format!("the image {} changed during the run", path.display());
                Err(Diagnostic::new("image", message, "run the same command again"))
            }
            _ => Ok(image),
        }
    }
}

impl Source {
    fn read(&self) -> Result<Image, Diagnostic> {
        let path = match self {
            Self::Inline(image) => return Ok(image.clone()),
            Self::File(path) => path,
        };
        let named = |why: &str| format!("the image {}: {why}", path.display());
        if !path.is_file() {
            let remedy = "check the path, which is relative to the task's file";
            return Err(Diagnostic::new("image", named("there is no such file"), remedy));
        }
        let image = read_up_to(path, Image::MAX_BYTES as u64).and_then(Image::new);
        image.map_err(|fault| Diagnostic::new("image", named(&fault.message), &*fault.remedy))
    }
}

fn digest(image: &Image) -> [u8; 32] {
    blake3::hash(image.bytes()).into()
}
