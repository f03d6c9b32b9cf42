//! The state of the tools that a confined program can use, for what is cached about its runs.

use std::env;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use walkdir::WalkDir;

use crate::sandbox::INHERITED;
use crate::toolchains::{self, entries, listed_in};

/// Installing or removing a package changes one of these.
const PACKAGE_LISTS: [&str; 5] = [
    "/var/lib/dpkg/status",
    "/var/lib/rpm",
    "/var/lib/pacman/local",
    "/lib/apk/db/installed",
    "/etc/ld.so.cache",
];
/// Variables that name folders of the user's own, in which any file may change.
const OWN_FOLDERS: [&str; 3] = ["PYTHONPATH", "NODE_PATH", "PI_EVAL_READABLE"];
const MOST_OWN_FILES: usize = 50_000;

/// Changes when this program, a program on `PATH`, the packages beside one, or a variable that is
/// inherited does. It goes by sizes and times, so it takes milliseconds.
pub fn tools_digest() -> &'static str {
    static DIGEST: LazyLock<String> = LazyLock::new(|| {
        let mut all = blake3::Hasher::new();
        let names =
            [INHERITED, toolchains::VARIABLES, "PATH"].into_iter().flat_map(str::split_whitespace);
        for name in names.chain(OWN_FOLDERS) {
            all.update(format!("{:?}", env::var_os(name)).as_bytes());
        }
        for path in watched() {
            let state = path.metadata().ok().map(|it| (it.len(), it.modified().ok()));
            all.update(format!("{path:?} {state:?}").as_bytes());
        }
        all.finalize().to_hex().to_string()
    });
    &DIGEST
}

fn watched() -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(PACKAGE_LISTS.map(PathBuf::from));
    paths.extend(env::current_exe());
    let programs = listed_in("PATH");
    paths.extend(programs.iter().flat_map(|folder| entries(folder)));
    let users = env::home_dir().map(|home| home.join(".local"));
    let prefixes = programs.iter().filter_map(|it| it.parent()).map(Path::to_owned).chain(users);
    for prefix in prefixes.chain(toolchains::rustup_home()) {
        // Version managers keep an installation for each version.
        let versions =
            ["versions", "toolchains"].into_iter().flat_map(|it| entries(&prefix.join(it)));
        for prefix in versions.chain([prefix.clone()]) {
            let pythons =
                entries(&prefix.join("lib")).filter(|it| it.to_string_lossy().contains("/python"));
            paths.extend(
                pythons.flat_map(|it| ["site-packages", "dist-packages"].map(|name| it.join(name))),
            );
            paths.extend(
                ["lib", "lib/node_modules", "version", "settings.toml"].map(|it| prefix.join(it)),
            );
        }
    }
    let own = OWN_FOLDERS.into_iter().flat_map(listed_in).flat_map(WalkDir::new).flatten();
    paths.extend(own.take(MOST_OWN_FILES).map(walkdir::DirEntry::into_path));
    paths.sort();
    paths
}
