//! The review loop's slash commands. A file that the user wrote or edited is left alone.

use pi_eval_core::Error;

use super::slash_text::slash_commands;
use super::{Place, files, quoted};

const PROGRAM: &str = "PROGRAM";

/// Returns whether anything changed.
pub fn install(place: &Place, program: &str) -> Result<bool, Error> {
    let mut changed = false;
    for (path, template) in slash_commands(place.host) {
        let (path, text) = (place.folder.join(path), template.replace(PROGRAM, &quoted(program)));
        if files::read(&path)?.is_none_or(|found| found != text && is_ours(&found, &template)) {
            files::write(&path, &text)?;
            changed = true;
        }
    }
    Ok(changed)
}

/// Returns whether anything changed.
pub fn uninstall(place: &Place) -> Result<bool, Error> {
    let mut changed = false;
    for (path, template) in slash_commands(place.host) {
        let path = place.folder.join(path);
        if files::read(&path)?.is_some_and(|found| is_ours(&found, &template)) {
            files::remove(&path, &place.folder)?;
            changed = true;
        }
    }
    Ok(changed)
}

fn is_ours(text: &str, template: &str) -> bool {
    match template.split_once(PROGRAM) {
        Some((before, after)) => text.starts_with(before) && text.ends_with(after),
        None => text == template,
    }
}
