//! What is learnt stays for the whole process, so each test has values of its own.

use serde_json::{Value, json};

use super::*;

fn masked(mut setting: Value) -> Value {
    mask(&mut setting);
    setting
}

#[test]
fn names_are_read_by_their_words() {
    let secret = "GH_PAT DB_PASS PGPASSWORD MYSQL_PWD x-api-key apiKey OPENAI_KEY2 Authorization \
                  SECRET_KEY_BASE SLACK_WEBHOOK_URL Cookie HF_TOKEN";
    let ordinary = "PATH PWD PASSWORD_RESET_URL max_tokens tokenizer SSH_AUTH_SOCK author monkey \
                    prompt_cache_key eos_token KEYBOARD passage api_key_env PASS_RATE compass";
    secret.split_whitespace().for_each(|name| assert!(names_a_secret(name), "{name}"));
    ordinary.split_whitespace().for_each(|name| assert!(!names_a_secret(name), "{name}"));
}

#[test]
fn a_command_loses_its_credentials_in_any_spelling() {
    for words in [
        json!(["curl", "-H", "Authorization: Bearer hush1234a"]),
        json!(["sh", "-c", "curl -H \"Authorization: Token hush1234b\" x | jq ."]),
        json!(["sh", "-c", "curl -H 'X-Api-Key:hush1234c' -d '{\"token\": \"hush1234d\"}'"]),
        json!(["env", "DB_PASS=hushhush", "app"]),
        json!(["sh", "-c", "PGPASSWORD='hush hush' psql"]),
        json!(["app", "--db=postgres://me:hush@e@db/x"]),
        json!(["app", "--token", "hush1234f", "--password", "hushpw"]),
        json!(["sh", "-c", "app --api-key \"hush1234g\""]),
        json!(["curl", "-u", "me:hushlogin", "http://h/?a=1&code=hush1234h&b=2"]),
        json!(["curl", "-H", "Cookie: theme=dark-blue-2; session=hush1234i"]),
        json!(["app", "Server=db;Password=hushed;Port=1"]),
        json!({"extra_headers": {"Authorization": "Bearer hush1234j"}, "list": [{"secret": "hushk"}]}),
    ] {
        let once = masked(words.clone());
        assert!(!once.to_string().contains("hush"), "{once}");
        assert!(is_mask_of(&once, &words), "{once}");
        assert_eq!(masked(once.clone()), once);
    }
    assert_eq!(redact("it said hush1234f.", Scope::Reply), "it said [redacted].");
}

#[test]
fn ordinary_arguments_stay_whole() {
    for words in [
        json!(["app", "--max-tokens", "100000", "--tokenizer", "gpt2-large-model-v2"]),
        json!(["app", "--sort-key", "customer_name_2", "--key", "id", "--auth", "none"]),
        json!(["app", "--key-file", "secrets/production.pem", "--password-stdin", "--verbose"]),
        json!(["sh", "-u", "app.sh", "docker", "-u", "1000:1000", "http://127.0.0.1:80/a@b"]),
        json!(["sh", "-c", "curl -H \"Authorization: Bearer $API_TOKEN\" --token ${MY_TOKEN}"]),
        json!({"eos_token": "<|endoftext|>", "prompt_cache_key": "suite-number-12"}),
        json!({"Authorization": "Bearer ${MY_TOKEN}"}),
    ] {
        assert_eq!(masked(words.clone()), words);
    }
}

#[test]
fn a_mask_fits_only_the_value_that_it_hides() {
    let once = masked(json!(["--token", "quiet1234a"]));
    assert!(!is_mask_of(&once, &json!(["--token", "quiet1234b"])));
    assert!(!is_mask_of(&json!("a [redacted]"), &json!("a word")));
}

#[test]
fn a_known_credential_is_found_in_any_encoding() {
    learn("mum+42/a b=é&z");
    for text in [
        "mum+42/a b=é&z",
        "mum%2B42%2fa+b%3D%C3%A9%26z",
        "mum%252B42/a%20b=é&amp;z",
        r"mum\u002b42\/a b=\u00e9&z",
    ] {
        assert_eq!(redact(&format!("<{text}>"), Scope::Files), "<[redacted]>");
    }
    assert_eq!(redact_unless("mum+42/a b=é&z", Scope::Message, |_| true), "mum+42/a b=é&z");
}

#[test]
fn a_plain_word_is_a_password_only_where_it_is_called_one() {
    learn_from_variables("export DB_URL=\"mysql://app:swordfish@db\"\nMODE=production-eu-1 # fast");
    let prose = "A swordfish in production-eu-1.";
    assert_eq!(redact(prose, Scope::Reply), prose);
    assert_eq!(redact("mysql://app:swordfish@db", Scope::Reply), "mysql://app:[redacted]@db");
    assert_eq!(redact("swordfish is wrong", Scope::Message), "[redacted] is wrong");
}

#[test]
fn examples_and_code_stay_whole() {
    let reply =
        "Set sk-your-key-goes-here-123456 or AKIAIOSFODNN7EXAMPLE; pg://user:letmein99@host";
    assert_eq!(redact(reply, Scope::Reply), reply);
    let code = "token = self.refreshed_access_token\ntoken = self.refreshed_s3_token_v2\nf(api_key=settings.OPENAI_API_KEY)";
    assert_eq!(redact(code, Scope::Document), code);
    let said = "Invalid password: incorrect. Basic usage: the token expired (key: 1234567890123)";
    assert_eq!(redact(said, Scope::Message), said);
    assert_eq!(redact("sk-proj-a1B2c3D4e5F6g7H8i9J0k", Scope::Reply), MARK);
}
