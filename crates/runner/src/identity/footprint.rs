//! The files and variables that a config names, wherever in a command or a header it names them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::{env, fs};

use pi_eval_core::pattern;
use pi_eval_core::secrets::{self, names_a_secret};
use regex::Regex;

use pi_eval_config::digests;
use serde::{Deserialize, Serialize};

use super::{Digests, Facts, folder};

pattern!(VARIABLE: Regex = r"(?-u)\$\{?([A-Za-z_]\w*)\}?");
// What a shell writes to is an output.
pattern!(WORD: Regex = r#"(>+ *)?(?:"([^"$`]+)"|'([^']+)'|([^ \t\n;|&()<>"'`=,@]+))"#);

/// These differ between machines that run the same program.
const OF_THE_MACHINE: [&str; 5] = ["HOME", "PWD", "PATH", "TMPDIR", "USER"];
const SOURCES: [&str; 14] =
    ["sh", "bash", "py", "js", "mjs", "cjs", "ts", "rb", "pl", "php", "lua", "r", "jl", "jar"];
pub(super) const INPUT: &str = "the input ";
/// No larger file is searched for credentials.
const LARGEST_SOURCE: u64 = 1 << 20;
/// Under any name, a header's value of this length may be a key.
const LENGTH_OF_A_KEY: usize = 16;

type Config = pi_eval_config::Config<Named>;

/// The keys that name something outside the config, in whichever back end has them.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Named {
    command: Option<Vec<String>>,
    url: Option<String>,
    headers: Option<BTreeMap<String, String>>,
    api_key_env: Option<String>,
    pass_env: Option<Vec<String>>,
    inputs: Option<Vec<PathBuf>>,
    answers: Option<Vec<PathBuf>>,
    skills: Option<Vec<PathBuf>>,
    extensions: Option<Vec<PathBuf>>,
    plugins: Option<Vec<PathBuf>>,
    instructions: Option<PathBuf>,
    settings: Option<PathBuf>,
    sources: Option<Vec<PathBuf>>,
    personas: Option<Vec<String>>,
    style: Option<String>,
    examples: Option<pi_eval_config::keys::Examples>,
}

fn named_by(config: &pi_eval_backends::Config) -> Config {
    let named = serde_json::to_value(&config.settings).and_then(Named::deserialize);
    config.with(named.unwrap_or_default())
}

pub(crate) struct Footprint {
    config: Config,
    /// Files that are pi-eval's, not the program's. Set if the folder is to be watched.
    skipped: Option<Vec<PathBuf>>,
}

impl Footprint {
    /// Also teaches the redactor the credentials that the config's program can reach.
    pub fn of(config: &pi_eval_backends::Config, changes_unseen: bool) -> Self {
        let config = &named_by(config);
        learn_credentials(config);
        let own = config.not_its_own().iter().map(|path| &**path).chain(config.file());
        let skipped = changes_unseen.then(|| own.flat_map(Path::canonicalize).collect());
        Self { config: config.clone(), skipped }
    }

    /// How these stand now.
    pub fn facts(&self) -> Facts {
        let config = &self.config;
        let files = named_files(config).into_iter().map(|(name, path)| {
            let digest = digests::of_large_file(&path).ok();
            (name, digest)
        });
        let inputs = config.settings.inputs.iter().flatten().map(|written| {
            (format!("{INPUT}{}", written.display()), digests::of_path(&config.path(written)).ok())
        });
        Facts {
            named: Some(Digests(files.chain(inputs).chain(variables(config)).collect())),
            folder: self.skipped.as_ref().map(|skipped| folder::snapshot(config.dir(), skipped)),
            ..Facts::default()
        }
    }
}

/// The files and folders that a config is known to read, its own file among them.
pub fn files_read_by(config: &pi_eval_backends::Config) -> Vec<PathBuf> {
    let config = &named_by(config);
    let it = &config.settings;
    let lists = [&it.answers, &it.inputs, &it.skills, &it.extensions, &it.plugins, &it.sources];
    let single =
        it.instructions.iter().chain(&it.settings).chain(it.examples.iter().map(|it| &it.from));
    let listed = lists.into_iter().flatten().flatten().chain(single).map(|path| config.path(path));
    let data = it.personas.iter().flatten().chain(&it.style).map(|name| config.path(name));
    let own = config.made_from().iter().cloned().chain(config.file().map(Path::to_owned));
    listed.chain(data).chain(named_files(config).into_values()).chain(own).collect()
}

/// Whether the file with this name is one that a person edits, and no program writes as it runs.
pub(super) fn is_source(name: &str) -> bool {
    let name = name.split(" (part ").next().unwrap_or(name);
    let extension = Path::new(name).extension().map(|end| end.to_ascii_lowercase());
    name.starts_with(INPUT) || extension.is_some_and(|end| SOURCES.iter().any(|it| end == *it))
}

/// The files that a command names, by the word that names each.
fn named_files(config: &Config) -> BTreeMap<String, PathBuf> {
    let command = config.settings.command.iter().flatten();
    let whole = Vec::from_iter(command.map(|word| expanded(word, |name| env::var(name).ok())));
    let mut words = Vec::from_iter(whole.iter().map(String::as_str));
    let mut next = 0;
    // A quoted word can be a file's name with spaces, or a script with words of its own.
    while let Some(&word) = words.get(next) {
        let parts = WORD.captures_iter(word).filter(|found| found.get(1).is_none());
        let parts = parts.filter_map(|found| found.iter().skip(2).flatten().next());
        words.extend(parts.map(|part| part.as_str()).filter(|part| part.len() < word.len()));
        next += 1;
    }
    let after =
        |flag: &'static str| words.windows(2).filter(move |it| it[0] == flag).map(|it| it[1]);
    let modules = after("-m").map(|module| module.replace('.', "/"));
    let modules = modules.flat_map(|path| [format!("{path}.py"), format!("{path}/__main__.py")]);
    let names = BTreeSet::from_iter(words.iter().map(|&word| word.to_owned()).chain(modules));
    let folders = Vec::from_iter([""].into_iter().chain(after("cd")).map(|it| config.path(it)));
    let home = env::home_dir().unwrap_or_default();
    let find = |name: String| {
        let below_home = name.strip_prefix("~/").map(|rest| home.join(rest));
        let mut places = folders.iter().map(|folder| folder.join(&name)).chain(below_home);
        let path = places.find(|it| has_contents(it)).or_else(|| installed_script(&name))?;
        // Not by its whole path, which differs between machines.
        let known_as = Path::new(&name).strip_prefix(&home).unwrap_or(Path::new(&name));
        Some((known_as.display().to_string(), path))
    };
    names.into_iter().filter_map(find).collect()
}

fn has_contents(path: &Path) -> bool {
    let is_device = ["/dev", "/proc", "/sys"].iter().any(|root| path.starts_with(root));
    !is_device && path.metadata().is_ok_and(|it| it.is_file() && it.len() > 0)
}

/// A script on the `PATH`. The system's own programs differ between machines, and are not the user's.
fn installed_script(name: &str) -> Option<PathBuf> {
    let folders = Vec::from_iter(env::split_paths(&env::var_os("PATH")?));
    let path = folders.iter().map(|folder| folder.join(name)).find(|path| has_contents(path))?;
    let is_the_systems = path.starts_with("/bin") || path.starts_with("/usr/bin");
    source(&path).filter(|it| it.starts_with(b"#!") && !is_the_systems).map(|_| path)
}

fn source(path: &Path) -> Option<Vec<u8>> {
    path.metadata().ok().filter(|it| it.is_file() && it.len() <= LARGEST_SOURCE)?;
    fs::read(path).ok()
}

/// A digest of each variable that the config names, but for those that hold a credential.
fn variables(config: &Config) -> BTreeMap<String, Option<String>> {
    let texts = texts(config);
    let named = texts.iter().flat_map(|text| VARIABLE.captures_iter(text));
    let named = named.map(|found| found[1].to_owned());
    let names = named.chain(config.settings.pass_env.iter().flatten().cloned());
    let in_header = |name: &str| {
        let mut headers = config.settings.headers.iter().flatten();
        headers.any(|(_, value)| value.contains(&format!("${{{name}}}")))
    };
    let digest = |name: String| {
        let digest = match env::var(&name) {
            Ok(value) => Some(digests::of_bytes(&secrets::without_introduced(&value))),
            // No call can be made then, and stored replies need none.
            Err(_) if in_header(&name) => None,
            Err(_) => Some("unset".to_owned()),
        };
        (format!("the variable {name}"), digest)
    };
    let shapes_replies =
        |name: &String| !OF_THE_MACHINE.contains(&&**name) && !is_credential(name, &texts);
    names.filter(shapes_replies).map(digest).collect()
}

/// The settings in which variables are filled in, by pi-eval or by a shell.
fn texts(config: &Config) -> Vec<String> {
    let headers = config.settings.headers.iter().flatten();
    let command = config.settings.command.iter().map(|words| words.join("\0"));
    headers.map(|(name, value)| format!("{name}: {value}")).chain(command).collect()
}

/// By its own name, or because it stands where a credential does.
fn is_credential(variable: &str, texts: &[String]) -> bool {
    const DUMMY: &str = "a-dummy-value-0123456789";
    let is_redacted = |text: &String| {
        let filled = expanded(text, |name| (name == variable).then(|| DUMMY.to_owned()));
        let left = String::from_utf8_lossy(&secrets::without_introduced(&filled)).into_owned();
        left.matches(DUMMY).count() < filled.matches(DUMMY).count()
    };
    names_a_secret(variable) || texts.iter().any(is_redacted)
}

fn expanded(text: &str, value: impl Fn(&str) -> Option<String>) -> String {
    let fill = |found: &regex::Captures| value(&found[1]).unwrap_or_else(|| found[0].to_owned());
    VARIABLE.replace_all(text, fill).into_owned()
}

fn learn_credentials(config: &Config) {
    let (texts, settings) = (texts(config), &config.settings);
    for found in texts.iter().flat_map(|text| VARIABLE.captures_iter(text)) {
        let Ok(value) = env::var(&found[1]) else { continue };
        let in_header = settings.headers.iter().flatten().any(|(_, it)| it.contains(&found[0]));
        if is_credential(&found[1], &texts) || in_header && value.len() >= LENGTH_OF_A_KEY {
            secrets::learn(&value);
        }
    }
    settings.api_key_env.iter().flat_map(env::var).for_each(|key| secrets::learn(&key));
    if settings.command.is_none() && settings.url.is_none() {
        return;
    }
    let inputs = settings.inputs.iter().flatten().map(|written| config.path(written));
    let files = Vec::from_iter(named_files(config).into_values().chain(inputs));
    files.iter().filter_map(|file| source(file)).for_each(|text| secrets::learn_from_source(&text));
    // Libraries look for a `.env` beside the program, and in each folder above it.
    let starts =
        files.iter().map(|file| &**file).chain([config.dir()]).flat_map(Path::canonicalize);
    let folders = BTreeSet::from_iter(
        starts.flat_map(|it| Vec::from_iter(it.ancestors().map(Path::to_owned))),
    );
    for entry in folders.iter().flat_map(fs::read_dir).flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        let is_template =
            [".example", ".sample", ".template"].iter().any(|end| name.ends_with(end));
        if let Some(text) =
            (folder::is_env_file(&name) && !is_template).then(|| source(&entry.path())).flatten()
        {
            secrets::learn_from_variables(&String::from_utf8_lossy(&text));
        }
    }
}
