//! Tells a set-up where this machine gets its packages. A setting that holds a credential stays out.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use pi_eval_core::secrets::{Scope, names_a_secret, redact};

use crate::View;

const TOOLS: [&str; 5] = ["PIP_", "UV_", "NPM_CONFIG_", "CARGO_", "GO"];
const TOPICS: [&str; 9] =
    ["INDEX", "FIND_LINKS", "REGISTRY", "PROXY", "SUMDB", "CERT", "CAFILE", "TRUSTED", "TIMEOUT"];
const OF_THE_MACHINE: [&str; 3] = ["/etc/pip.conf", "/etc/npmrc", "/etc/uv/uv.toml"];
/// Below the user's home, each with the variable that names it.
const OF_THE_USER: [(&str, &str); 4] = [
    (".pip/pip.conf", "PIP_CONFIG_FILE"),
    (".config/pip/pip.conf", "PIP_CONFIG_FILE"),
    (".config/uv/uv.toml", "UV_CONFIG_FILE"),
    (".npmrc", "NPM_CONFIG_USERCONFIG"),
];
const CARGO: &str = ".cargo/config.toml";

/// `home` is the set-up's own, in which nothing has run yet.
pub(crate) fn pass_on(command: &mut Command, view: &mut View, home: &Path) {
    for (name, value) in env::vars_os() {
        let (spelled, text) = (name.to_string_lossy().to_uppercase(), value.to_string_lossy());
        let is_about_mirrors = TOOLS.iter().any(|tool| spelled.starts_with(tool))
            && TOPICS.iter().any(|topic| spelled.contains(topic));
        if is_about_mirrors && !names_a_secret(&spelled) && is_public(&text) {
            let paths = text.split_whitespace().map(Path::new).filter(|it| it.is_absolute());
            paths.for_each(|path| view.read(path));
            command.env(name, &value);
        }
    }
    let public =
        |file: PathBuf| fs::read_to_string(&file).is_ok_and(|it| is_public(&it)).then_some(file);
    OF_THE_MACHINE.into_iter().filter_map(|it| public(it.into())).for_each(|it| view.read(&it));
    let users = env::home_dir().unwrap_or_default();
    for (file, variable) in OF_THE_USER {
        if let Some(file) = public(users.join(file)) {
            view.read(&file);
            command.env(variable, file);
        }
    }
    // Cargo files what it fetched under the mirror's name, so it needs this later too.
    if let Some(file) = public(users.join(CARGO)) {
        let _ = fs::create_dir(home.join(".cargo")).and_then(|()| fs::copy(file, home.join(CARGO)));
    }
}

fn is_public(text: &str) -> bool {
    let names_a_login =
        ["_auth", "password", "token"].iter().any(|it| text.to_lowercase().contains(it));
    let in_an_address =
        |rest: &str| rest.split(['/', '\n']).next().is_some_and(|it| it.contains('@'));
    !names_a_login
        && !text.split("://").skip(1).any(in_an_address)
        && redact(text, Scope::Document) == text
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_setting_with_a_login_is_not_public() {
        for text in ["index-url = https://me:pw@host/simple", "//host/:_authToken=abc"] {
            assert!(!super::is_public(text), "{text}");
        }
        assert!(super::is_public("@scope:registry=https://host/@scope/\n"));
    }
}
