//! Finds the user's own modules that a script loads, so that no other neighbour need be shown.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

const MOST_FILES: usize = 200;
const MOST_BYTES_READ: u64 = 1 << 20;
const NODE_ENDINGS: [&str; 7] = ["", ".js", ".cjs", ".mjs", ".ts", ".json", "/index.js"];
/// The starts of the shell commands that run the script named after them.
const RUNNERS: [&str; 7] = [". ", "source ", "exec ", "sh ", "bash ", "python", "node "];

/// The files and packages that `script` imports, directly or not.
pub fn of(script: &Path) -> BTreeSet<PathBuf> {
    let (mut found, mut unread) = (BTreeSet::new(), vec![script.to_owned()]);
    while let Some(file) = unread.pop().filter(|_| found.len() < MOST_FILES) {
        let named = named_in(&file).unwrap_or_default();
        let is_new = |path: &PathBuf| path.canonicalize().is_ok_and(|real| found.insert(real));
        unread.extend(named.into_iter().filter(is_new));
    }
    found
}

fn named_in(file: &Path) -> Option<Vec<PathBuf>> {
    let mut bytes = Vec::new();
    File::open(file).ok()?.take(MOST_BYTES_READ).read_to_end(&mut bytes).ok()?;
    let (text, folder) = (String::from_utf8_lossy(&bytes), file.parent()?);
    let lines = text.lines().flat_map(|line| line.split(';')).map(str::trim);
    let interpreter = text.strip_prefix("#!").and_then(|rest| rest.lines().next()).unwrap_or("");
    let is = |name: &str, endings: &[&str]| interpreter.contains(name) || ends_in(file, endings);
    Some(if is("python", &["py"]) {
        lines.flat_map(|line| python(line, folder)).collect()
    } else if is("node", &["js", "cjs", "mjs", "ts"]) {
        let nearest = |name| folder.ancestors().map(|it| it.join(name)).find(|it| it.exists());
        let packages = ["package.json", "node_modules"].into_iter().filter_map(nearest);
        lines.flat_map(|line| node(line, folder)).chain(packages).collect()
    } else if is("sh", &["sh", "bash"]) {
        lines.filter_map(|line| shell(line, folder)).collect()
    } else {
        Vec::new()
    })
}

fn python(line: &str, folder: &Path) -> Vec<PathBuf> {
    let words = Vec::from_iter(words(line.split('#').next().unwrap_or_default()));
    let modules = match words[..] {
        ["import", ref names @ ..] => Vec::from_iter(names.iter().map(|name| (*name).to_owned())),
        ["from", from, "import", ref names @ ..] => {
            names.iter().map(|name| format!("{from}.{name}")).chain([from.to_owned()]).collect()
        }
        _ => Vec::new(),
    };
    let place = |module: &String| {
        let path = module.trim_start_matches('.').replace('.', "/");
        let package = folder.join(path.split('/').next().filter(|top| !top.is_empty())?);
        let is_package = package.join("__init__.py").is_file();
        Some(if is_package { package } else { folder.join(path + ".py") })
    };
    modules.iter().filter_map(place).collect()
}

fn node(line: &str, folder: &Path) -> Vec<PathBuf> {
    let words = Vec::from_iter(words(line));
    let module = |pair: &[&str]| match pair {
        ["require" | "import" | "from", name] if name.starts_with('.') => NODE_ENDINGS
            .iter()
            .map(|ending| folder.join(format!("{name}{ending}")))
            .find(|path| path.is_file()),
        _ => None,
    };
    words.windows(2).filter_map(module).collect()
}

/// The script in a line such as `. "$(dirname "$0")/lib.sh"`.
fn shell(line: &str, folder: &Path) -> Option<PathBuf> {
    RUNNERS.iter().find(|runner| line.starts_with(*runner))?;
    let rest =
        words(line).find_map(|word| Some(word.split_once('/')?.1).filter(|it| it.contains('.')));
    Some(folder.join(rest?)).filter(|path| ends_in(path, &["sh", "bash", "py", "js", "cjs", "mjs"]))
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| !c.is_alphanumeric() && !"_-./".contains(c)).filter(|it| !it.is_empty())
}

fn ends_in(file: &Path, endings: &[&str]) -> bool {
    file.extension().is_some_and(|ending| endings.iter().any(|known| ending == *known))
}
