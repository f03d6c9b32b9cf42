//! Finds the folders that programs need in order to run.

use std::env;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /libx32 /nix/store /gnu/store \
    /sys/devices/system/cpu /System/Library /System/Cryptexes /Library/Developer /Library/Apple \
    /Library/Frameworks /Library/Java /Applications/Xcode.app /private/var/select \
    /private/var/db/timezone";

/// The starts of the names in `/etc` that are shown. Much of the rest is secret, and root can read it.
const SETTINGS: &str = "alternatives ca-certificates crypto-policies fonts gai.conf host.conf \
    hosts java ld.so ld-musl locale localtime mime.types nsswitch.conf os-release perl php pki \
    protocols python resolv.conf services ssl terminfo timezone";

/// Where people keep their own work, among the system's folders.
const SOURCES: [&str; 2] = ["/usr/src", "/usr/local/src"];

/// Private keys, among the certificates.
pub(crate) const SYSTEM_SECRETS: [&str; 2] = ["/etc/ssl/private", "/etc/pki/tls/private"];

/// Variables that name a toolchain's files.
pub(crate) const VARIABLES: &str = "VIRTUAL_ENV CONDA_PREFIX JAVA_HOME GOROOT LD_LIBRARY_PATH \
    SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE";

const PROGRAM_FOLDERS: [&str; 5] = ["bin", "sbin", "shims", ".bin", "condabin"];

/// A folder that has one of these is an installation, and not the user's own work.
const SIGNS: &str = "pyvenv.cfg conda-meta Cellar shims lib/node_modules pkg/include lib/jvm.cfg";

/// The system's folders, and the toolchains that the environment names.
pub(crate) fn installed() -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(SYSTEM.split_whitespace().map(PathBuf::from));
    paths.extend(["/etc/passwd", "/etc/group"].map(PathBuf::from));
    paths.extend(entries(Path::new("/etc")).filter(|path| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        SETTINGS.split_whitespace().any(|start| name.starts_with(start))
    }));
    for folder in listed_in("PATH") {
        paths.extend(installation(&folder).into_iter().chain(linked_from(&folder)));
    }
    let named = VARIABLES.split_whitespace().flat_map(listed_in);
    paths.extend(named.filter(|path| !holds_own_work(path)));
    paths.extend(rustup_home());
    paths
}

/// The folders with the user's own files, which may lie inside one that programs need.
pub(crate) fn own_folders() -> Vec<PathBuf> {
    let here = env::current_dir().unwrap_or_default();
    let projects = here.ancestors().filter(|folder| *folder == here || is_project(folder));
    let folders = projects.chain(SOURCES.map(Path::new)).map(Path::to_owned);
    folders.chain(env::home_dir()).chain([env::temp_dir()]).collect()
}

/// `PATH`, less entries such as `.`, through which a patch could supply a program.
pub fn search_path() -> Option<OsString> {
    env::join_paths(listed_in("PATH")).ok().filter(|path| !path.is_empty())
}

/// Where rustup keeps the compilers, which it would seek in the private home.
pub(crate) fn rustup_home() -> Option<PathBuf> {
    let named = env::var_os("RUSTUP_HOME").map(PathBuf::from);
    named.or_else(|| Some(env::home_dir()?.join(".rustup"))).filter(|folder| folder.is_dir())
}

/// The program that a name stands for. One with a slash is relative to `dir`.
pub(crate) fn locate(name: &Path, dir: &Path) -> io::Result<PathBuf> {
    let found = match name.components().count() {
        1 => listed_in("PATH").iter().map(|folder| folder.join(name)).find(|it| can_run(it)),
        _ => Some(dir.join(name)).filter(|path| can_run(path)),
    };
    let message = "there is no such program, or it is not executable";
    found.ok_or_else(|| io::Error::new(io::ErrorKind::NotFound, message))
}

/// The program, its interpreter, and the installations that they belong to.
pub(crate) fn needed_by(program: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    for file in [Some(program.to_owned()), interpreter(program)].into_iter().flatten() {
        let real = file.canonicalize().unwrap_or_else(|_| file.clone());
        paths.extend([&file, &real].into_iter().filter_map(|it| it.parent()).flat_map(around));
        let packages = real.ancestors().filter(|folder| folder.ends_with("node_modules"));
        paths.extend(packages.last().map(Path::to_owned));
        paths.push(file);
    }
    paths
}

/// A user's script may lie in a `bin` of their project, which is no reason to show its neighbours.
fn around(folder: &Path) -> Vec<PathBuf> {
    let is_installed = folder.parent().is_some_and(|prefix| {
        has_signs(prefix) || prefix.join("include").is_dir() && prefix.join("lib").is_dir()
    });
    if is_installed { installation(folder) } else { Vec::new() }
}

/// What must be shown for the programs in this folder to work.
fn installation(programs: &Path) -> Vec<PathBuf> {
    let is_for_programs = PROGRAM_FOLDERS.iter().any(|name| programs.ends_with(name));
    let Some(prefix) = programs.parent().filter(|_| is_for_programs) else { return Vec::new() };
    let mut paths = vec![programs.to_owned()];
    if holds_own_work(prefix) {
        // It may be a virtual environment as well.
        let libraries = entries(&prefix.join("lib")).filter(|it| it.join("site-packages").is_dir());
        paths.extend(libraries.chain([prefix.join("pyvenv.cfg")]));
    } else if has_signs(prefix) || prefix.ends_with("node_modules") {
        paths.push(prefix.to_owned());
    } else {
        paths.extend(["lib", "lib64", "libexec"].map(|name| prefix.join(name)));
    }
    // A virtual environment borrows the rest from the Python that made it.
    let settings = fs::read_to_string(prefix.join("pyvenv.cfg")).unwrap_or_default();
    let base = settings.lines().find_map(|line| line.strip_prefix("home = "));
    let base = base.and_then(|programs| Path::new(programs.trim()).parent());
    let base = base.filter(|base| !holds_home(base));
    paths.extend(base.into_iter().flat_map(|base| ["bin", "lib", "lib64"].map(|it| base.join(it))));
    paths
}

/// pipx and uv put only links in `~/.local/bin`.
fn linked_from(programs: &Path) -> Vec<PathBuf> {
    let links = programs.ends_with(".local/bin").then(|| entries(programs)).into_iter().flatten();
    links.filter(|it| it.is_symlink() && can_run(it)).flat_map(|link| needed_by(&link)).collect()
}

pub(crate) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

fn is_project(folder: &Path) -> bool {
    // pyenv and Homebrew are repositories too.
    let is_tool = has_signs(folder) && !folder.join("pyvenv.cfg").exists();
    !is_tool && [".git", "pi-eval.toml"].iter().any(|sign| folder.join(sign).exists())
}

fn holds_own_work(folder: &Path) -> bool {
    let real = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    holds_home(folder)
        || is_project(folder)
        || env::current_dir().is_ok_and(|here| here.starts_with(real))
}

fn has_signs(prefix: &Path) -> bool {
    // It holds the user's data too.
    !prefix.ends_with(".local") && SIGNS.split_whitespace().any(|sign| prefix.join(sign).exists())
}

fn interpreter(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    File::open(script).ok()?.take(256).read_to_end(&mut start).ok()?;
    let line = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    let mut words = line.lines().next()?.split_whitespace();
    let name = words.find(|word| !word.ends_with("/env") && !word.starts_with('-'))?;
    locate(Path::new(name), Path::new("/")).ok()
}

pub(crate) fn listed_in(variable: &str) -> Vec<PathBuf> {
    let list = env::var_os(variable).unwrap_or_default();
    env::split_paths(&list).filter(|path| path.is_absolute()).collect()
}

fn holds_home(folder: &Path) -> bool {
    folder.parent().is_none() || env::home_dir().is_some_and(|home| home.starts_with(folder))
}

pub(crate) fn can_run(path: &Path) -> bool {
    path.metadata()
        .is_ok_and(|it| it.is_file() && (cfg!(windows) || crate::tree::is_executable(&it)))
}
