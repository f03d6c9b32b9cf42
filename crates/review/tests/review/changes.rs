//! How a diff is measured.

use pi_eval_review::{Change, Rules, Shape};

fn shape(diff: &str) -> Shape {
    Change::parse(diff).shape(&Rules::default())
}

#[test]
fn lines_that_look_like_headers_are_counted_as_lines() {
    let diff = "diff --git a/x y b/x y\n--- a/x y\n+++ b/x y\n@@ -1,2 +1,3 @@\n same\n--- old\n+++ new\n+diff --git a/auth b/auth\n";
    let Shape { lines, paths, risky, .. } = shape(diff);
    assert_eq!((lines, paths, risky), (3, 1, false));
    assert_eq!(shape("").paths, 0);
}

#[test]
fn both_ends_of_a_rename_count_and_quoted_names_are_read() {
    let renamed = shape("diff --git a/auth.py b/x.py\nrename from auth.py\nrename to x.py\n");
    assert_eq!((renamed.paths, renamed.risky), (2, true));
    assert!(
        shape("diff --git \"a/\\303\\251\\t/x.sql\" \"b/\\303\\251\\t/x.sql\"\nold mode 100644\n")
            .risky
    );
    assert!(shape("--- a/auth.py\t2020\n+++ b/auth.py\t2021\n@@ -1 +1 @@\n-a\n+b\n").risky);
}

#[test]
fn risky_patterns_match_names_folders_and_anchored_paths() {
    let is_risky = |rules: &Rules, path| rules.has_risky([path].into_iter());
    for path in [
        "src/auth/x.rs",
        "Auth.java",
        "user_auth.py",
        "db/migrations/1.py",
        ".github/workflows/ci.yml",
        "a/.env",
    ] {
        assert!(is_risky(&Rules::default(), path), "{path}");
    }
    for path in ["AUTHORS", "src/author.rs", "README.md", "src/main.rs"] {
        assert!(!is_risky(&Rules::default(), path), "{path}");
    }
    let own = Rules {
        risky: ["src/core/**", "vault/", "/top.c"].map(String::from).into(),
        ..Rules::default()
    };
    for (path, risky) in [
        ("src/core/a/b.c", true),
        ("x/src/core/b.c", false),
        ("x/vault/y", true),
        ("top.c", true),
        ("x/top.c", false),
        ("auth.py", false),
    ] {
        assert_eq!(is_risky(&own, path), risky, "{path}");
    }
}
