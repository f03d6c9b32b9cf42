//! A verifier has no network here, so what its script installs is installed beforehand.

const FOR_THE_SYSTEM: [&str; 6] = ["apt-get ", "apt ", "apk ", "dnf ", "yum ", "rm -rf /var/"];
const FOR_UV: [&str; 6] =
    ["astral.sh/uv", ".local/bin/env", "uv venv", "uv init", "/bin/activate", "pip install uv"];

/// Whether this command deals with the system's packages. The proof shows if the machine lacks one.
pub(super) fn is_for_the_system(command: &str) -> bool {
    let command = command.trim().trim_start_matches("DEBIAN_FRONTEND=noninteractive ");
    FOR_THE_SYSTEM.iter().any(|start| command.starts_with(start))
}

/// The script less its installs, and the Python packages that it needs, as words of a shell line.
pub(super) fn taken_out_of(script: &str) -> (String, Vec<String>) {
    let (mut kept, mut packages) = (String::new(), Vec::new());
    for line in script.replace("\\\n", " ").lines() {
        let mut words = line.split_whitespace().peekable();
        let installed =
            ["pip install ", "pip3 install ", "uv add "].iter().find_map(|it| line.split_once(it));
        if line.trim_start().starts_with('#') {
            kept += line;
        } else if is_for_the_system(line) || FOR_UV.iter().any(|sign| line.contains(sign)) {
            kept += ":";
        } else if let Some((_, named)) = installed {
            let named = named
                .split_whitespace()
                .take_while(|word| !word.starts_with(['&', '|', '>', ';', '2']));
            packages
                .extend(named.filter(|word| !word.starts_with(['-', '/', '.'])).map(str::to_owned));
            kept += ":";
        } else if words.next_if_eq(&"uvx").is_some() || line.trim_start().starts_with("uv run ") {
            while words.next_if(|word| ["uv", "run"].contains(word)).is_some() {}
            while let Some(flag) = words.next_if(|word| word.starts_with('-')) {
                let value = words.next_if(|_| ["-w", "--with", "-p", "--python"].contains(&flag));
                packages
                    .extend(value.filter(|_| ["-w", "--with"].contains(&flag)).map(str::to_owned));
            }
            kept += &Vec::from_iter(words).join(" ");
        } else {
            kept += line;
        }
        kept.push('\n');
    }
    if kept.contains("pytest") {
        packages.push("pytest".to_owned());
    }
    (kept, packages)
}

#[cfg(test)]
mod tests {
    #[test]
    fn what_uv_would_fetch_becomes_packages() {
        let script = "apt-get update\ncurl -LsSf https://astral.sh/uv/install.sh | sh\n\
            uvx \\\n -p 3.13 \\\n -w rich==14 pytest /tests -rA\npip install -q lxml 2>&1\n";
        let (kept, packages) = super::taken_out_of(script);
        assert_eq!(kept, ":\n:\npytest /tests -rA\n:\n");
        assert_eq!(packages, ["rich==14", "lxml", "pytest"]);
    }
}
