//! Keeps text from users and models from driving a terminal or a CI runner.

use std::borrow::Cow;

use pi_eval_core::text::inert;

/// GitHub's and Azure's runners obey these anywhere in a line of a log.
pub(crate) const LOG_COMMANDS: [&str; 2] = ["##[", "##vso["];

/// The text on one line, with its control characters and log commands shown as escapes.
pub(crate) fn line(text: &str) -> Cow<'_, str> {
    let mut text = inert(text);
    if text.contains('#') {
        for command in LOG_COMMANDS {
            text = text.replace(command, &command.replace('[', "\\[")).into();
        }
    }
    // GitHub's newer commands must start a line, blanks aside.
    if text.trim_start().starts_with("::") { text.replacen("::", "\\::", 1).into() } else { text }
}

/// The text with its line breaks and tabs kept, and other control characters shown as escapes.
pub(crate) fn block(text: &str) -> Cow<'_, str> {
    if let Cow::Borrowed(plain) = inert(text) {
        return plain.into();
    }
    let shown = |line: &str| Vec::from_iter(line.split('\t').map(inert)).join("\t");
    Vec::from_iter(text.replace("\r\n", "\n").split('\n').map(shown)).join("\n").into()
}
