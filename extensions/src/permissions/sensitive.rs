//! The files that an allow rule must name, since no wildcard allows them.

use std::path::Path;

/// Changing a file under one of these names can make a program run, or change an agent's own configuration.
const GUARDED: &str = ".bash_aliases .bash_login .bash_logout .bash_profile .bashrc .bazeliskrc .bazelrc .bazelversion \
    .bunfig.toml .cargo .claude .claude.json .devcontainer .devcontainer.json .envrc .git .gitconfig .githooks \
    .gitmodules .hookpoint .husky .idea .lefthook.yaml .lefthook.yml .mcp.json .mvn .npmrc .pnp.cjs .pnp.loader.mjs \
    .pnpmfile.cjs .pre-commit-config.yaml .profile .ripgreprc .vscode .yarn .yarnrc .yarnrc.yml .zlogin .zlogout \
    .zprofile .zshenv .zshrc bunfig.toml gradle-wrapper.properties lefthook.yaml lefthook.yml maven-wrapper.properties \
    pyrightconfig.json";

const SECRET_FOLDERS: &str = ".aws .azure .gnupg .kube .secrets .ssh";
const SECRET_FILES: &str = ".dev.vars .envrc .git-credentials .htpasswd .netrc .npmrc .pgpass .pypirc .secrets \
    .vault-token credentials.json credentials.toml id_dsa id_ecdsa id_ed25519 id_rsa kubeconfig secrets.json \
    secrets.toml secrets.yaml secrets.yml service-account.json";
const SECRET_EXTENSIONS: &str = "env jks kdbx key keystore p12 pem pfx ppk tfstate tfvars";
/// A file with one of these words in its name holds no real secret, as `.env.example` does not.
const SAMPLES: &str = "defaults dist example pub sample schema template tpl";

fn is_among(names: &str, name: &str) -> bool {
    names.split_whitespace().any(|known| known.eq_ignore_ascii_case(name))
}

/// The names in `path` that make a change to it need its own approval.
pub fn guarded_names(path: &Path) -> Vec<String> {
    let names = Vec::from_iter(path.iter().map(|name| name.to_string_lossy().to_lowercase()));
    let is_gits = names.windows(2).any(|pair| pair == [".config", "git"]);
    names.into_iter().filter(|name| is_among(GUARDED, name) || (is_gits && name == "git")).collect()
}

/// The name in `path` that marks it as a file or folder that usually holds secrets. Folders above `root` do not count.
pub fn secret_name(path: &Path, root: &Path) -> Option<String> {
    let mut names =
        path.strip_prefix(root).unwrap_or(path).iter().rev().map(|name| name.to_string_lossy().to_lowercase());
    let last = names.next()?;
    // A Python environment is often a folder called `.env`.
    if is_secret_file(&last) && !path.is_dir() {
        return Some(last);
    }
    [last].into_iter().chain(names).find(|name| is_among(SECRET_FOLDERS, name))
}

fn is_secret_file(name: &str) -> bool {
    let is_secret = is_among(SECRET_FILES, name)
        || [".env.", ".env-", ".env_"].iter().any(|front| name.starts_with(front))
        || name.ends_with(".tfstate.backup")
        || name.rsplit_once('.').is_some_and(|(_, extension)| is_among(SECRET_EXTENSIONS, extension));
    is_secret && !name.split(['.', '-', '_']).any(|word| is_among(SAMPLES, word))
}

/// The names that are spelled out in a rule's text, in lower case.
pub fn names_in(rule: &str) -> impl Iterator<Item = String> {
    rule.split(|c: char| c.is_whitespace() || "/()'\":=".contains(c)).map(str::to_lowercase)
}

/// Whether a rule's pattern is meant for the secret called `name`, as `.env`, `.env*` and `*.pem` are.
pub fn is_named_secret(pattern: &str, name: &str) -> bool {
    names_in(pattern).any(|part| part == name || (part.contains('*') && is_secret_file(&part.replace('*', ""))))
}
