//! JSON files that carry a hash of their contents, so that an edit shows.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use pi_eval_core::Error;
use pi_eval_core::file::replace_file;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

pub const VERSION: u64 = 1;
const SEAL_CONTEXT: &str = "pi-eval review files, version 1";

fn seal(contents: &Value) -> String {
    let mut sorted = contents.clone();
    sorted.sort_all_objects();
    let mut hasher = blake3::Hasher::new_derive_key(SEAL_CONTEXT);
    hasher.update(sorted.to_string().as_bytes()).finalize().to_hex().to_string()
}

pub fn write(path: &Path, contents: &impl Serialize) -> Result<(), Error> {
    let attempt = || {
        let mut contents = serde_json::to_value(contents)?;
        contents["version"] = VERSION.into();
        contents["seal"] = seal(&contents).into();
        replace_file(path, |file| file.write_all(format!("{contents:#}\n").as_bytes()))
    };
    attempt().map_err(unwritable(path))
}

/// A sealed file's contents, or what was done to it.
pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Result<T, String>, Error> {
    let name = path.file_name().unwrap_or_default().display();
    let mut contents: Value = match fs::read(path) {
        Ok(bytes) => serde_json::from_slice(&bytes).unwrap_or_default(),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            return Ok(Err(format!("{name} was deleted")));
        }
        Err(error) => return Ok(Err(format!("{name} cannot be read: {error}"))),
    };
    let found = contents.as_object_mut().and_then(|fields| fields.remove("seal"));
    if found != Some(seal(&contents).into()) {
        return Ok(Err(format!("{name} was edited")));
    }
    if contents["version"] != VERSION {
        let message = format!("{} was written by another version of pi-eval", path.display());
        return Err(Error::usage(message, "use that version, or `pi-eval review cancel`"));
    }
    Ok(serde_json::from_value(contents).map_err(|_| format!("{name} was replaced by another file")))
}

pub fn unwritable(path: &Path) -> impl FnOnce(io::Error) -> Error {
    move |error| {
        let remedy = "check the free space and permissions there";
        Error::usage(format!("{} cannot be written: {error}", path.display()), remedy)
    }
}
