//! Files that hold keys, by their names.

use regex::Regex;

use crate::pattern;

pattern!(
    KEY_FILE: Regex =
    r"(?i)^(?:\.env(?:[._-].*)?|.*\.env|\.envrc|.*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|tfvars|tfvars\.json|tfstate)|id_(?:rsa|dsa|ecdsa|ed25519)(?:[_-][^.]*)?|\.(?:netrc|npmrc|pypirc|pgpass|git-credentials|htpasswd|dev\.vars|vault-token)|kubeconfig|(?:service[-_]?account|client_secret|oauth_creds).*\.json|\.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|txt))?|auth\.json)$"
);
// A folder such as `secrets` may also be a module of code.
pattern!(
    IN_KEY_FOLDER: Regex =
    r"(?i)(?:^|/)(?:\.(?:ssh|aws|gnupg|kube|secrets?)/|\.docker/config\.json$|(?:secrets|credentials)/(?:.*/)?(?:[^./]+|.*\.(?:json|ya?ml|toml|txt|ini|conf))$)"
);
pattern!(BACKUP: Regex = r"(?i)(?:~|\.(?:bak|backup|old|orig|save|[0-9]+))+$");

/// Whether a file with this path usually holds keys. A template for one does not.
pub fn holds_keys(path: &str) -> bool {
    let path = BACKUP.find(path).map_or(path, |ending| &path[..ending.start()]);
    let name = path.rsplit('/').next().unwrap_or(path);
    let templates = ["example", "sample", "template", ".dist"];
    (KEY_FILE.is_match(name) || IN_KEY_FOLDER.is_match(path))
        && !templates.iter().any(|end| name.ends_with(end))
}
