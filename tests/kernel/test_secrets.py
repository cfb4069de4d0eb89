import pytest
from hypothesis import given
from hypothesis import strategies as st

from jevk.kernel.support.secrets import find_secrets, redact

pytestmark = pytest.mark.lesson(36)

# Samples are put together here, so that no scanner takes this file for a leak.
NOISE = "q7Zk2LmP9xWc4Rt8Vb1Ny6Hd3Gf5Js0A" * 2
KEY_BLOCK = "-----BEGIN {0} PRIVATE KEY-----\n{1}\n{1}\n-----END {0} PRIVATE KEY-----"

SHAPED = {
    "age-key": "AGE-SECRET-KEY-1" + NOISE.upper(),
    "jwt": f"eyJ{NOISE[:20]}.eyJ{NOISE}.{NOISE[:43]}",
    "api-key": "sk-ant-api03-" + NOISE,
    "model-provider-key": "hf_" + NOISE[:34],
    "github-token": "ghp_" + NOISE[:36],
    "gitlab-token": "glpat-" + NOISE[:20],
    "aws-key-id": "AKIA" + NOISE[:16].upper(),
    "google-key": "AIza" + NOISE[:35],
    "slack-token": "xoxb-1234567890-" + NOISE[:24],
    "stripe-key": "sk_live_" + NOISE[:24],
    "registry-token": "npm_" + NOISE[:36],
    "sendgrid-key": f"SG.{NOISE[:22]}.{NOISE[:43]}",
    "service-token": "dop_v1_" + NOISE,
}


@pytest.mark.parametrize("kind", SHAPED)
@pytest.mark.parametrize("around", ["{}", "use {} here", '"line\\n{}"', "\x1b[32m{}", "a%3D{}"])
def test_a_known_shape_goes_whole(kind, around):
    text = around.format(SHAPED[kind])
    assert redact(text) == around.format("[redacted]")
    assert [secret.kind for secret in find_secrets(text) if secret.grade == "shaped"] == [kind]


@pytest.mark.parametrize(
    ("around", "secret"),
    [
        ("postgres://app:{}@db.internal/app", "s3cr@t!"),
        ("redis://:{}@cache:6379", "hunter"),
        ("curl -H 'Authorization: Bearer {}' x", NOISE),
        ("Authorization: Basic {}", "dXNlcjpwYXNz"),
        ("curl -s -u admin:{} https://x", "hunter2"),
        ("mysql -u root -p{} shop", "hunter2"),
        ("sshpass -p {} ssh x", "hunter2"),
        ("tool --password {} go", "hunter2"),
        ("DB_PASSWORD={}\r\n", "correcthorse"),
        ("export AWS_SECRET_ACCESS_KEY={}", "wJalr/K7MDENG+bPxRfi" + NOISE[:20]),
        ("API_TOKEN={}", "abcdefghijkl"),
        ("PGPASSWORD={} psql -h db", "hunter"),
        ("export PGPASSWORD='{}'", "abc"),
        ("A=1\nDB_PASSWORD={}\nB=2", "p(a;ss,w&rd1"),
        ("API_KEY={}", "abc123"),
        ("HASH_SALT={}", NOISE[:16]),
        ("use this key: {}", NOISE[:32]),
        ("SENTRY_DSN=https://{}@o1.ingest.example.com/2", "3f786850e387550fdab836ed7e6dc881"),
        ("  password: {}", "Tr0ub4dor"),
        ("password='{}'", "$ecr3t!"),
        ('{{"password": "{}"}}', "opensesame"),
        ('{{\\"api_key\\": \\"{}\\"}}', NOISE),
        ("apiKey = '{}'", "0123456789abcdef0123456789abcdef"),
        ("client_secret: {}", NOISE[:24]),
        ("GET /x?access_token={}&page=2", NOISE),
        ("From now on, the db password is {} for us", "Xk29fjq0PzL7w"),
        ("Log in to staging with password {}", "hunter2Zq9x"),
        ("The API key for the staging site is `{}`", "a81f0c2e77b4"),
        ("  12\t{}\n", NOISE),
        ('password = "{}"', "correct horse battery 9"),
        ("STRIPE_KEY={}", NOISE[:20]),
        ("<password>{}</password>", "hunter2"),
        ("CREATE USER a WITH PASSWORD '{}';", "hunter"),
        ("Cookie: sessionid={}; theme=dark", NOISE),
        ("https://hooks.slack.com/services/{}", "T0000000/B0000000/" + NOISE[:24]),
        ("AccountName=a;AccountKey={};", NOISE + "=="),
        ("&X-Amz-Signature={}", NOISE),
    ],
)
def test_a_value_goes_by_its_place(around, secret):
    assert redact(around.format(secret)) == around.format("[redacted]")


@pytest.mark.parametrize(
    "text",
    [
        "The password is required, and the token is expired.",
        "Hash the password with pbkdf2_sha256 and set the token to None",
        "a password between 8 and 64 characters",
        "sha256:" + "3f786850e387550fdab836ed7e6dc881" * 2,
        "integrity sha384-" + NOISE,
        "SORT_KEY=created_at_descending",
        "password = getpass()",
        "password: str = field(default=None)",
        "login(user, password=password)",
        "self.password = settings.DB_PASSWORD",
        "DB_PASSWORD=${DB_PASSWORD}",
        'password: "{{ vault_password }}"',
        "Password: required.",
        '"password": "Enter your password"',
        "token = tokenizer.next_token",
        "token: CancellationToken",
        "token = b64encode(pair)",
        "client_secret=constants.OAUTH_CLIENT_SECRET",
        "mysql -u root -p$MYSQL_PASSWORD",
        "max_token = 40960000",
        "secret: ${{ secrets.DEPLOY_KEY }}",
        'api_key = os.environ["API_KEY"]',
        "API_KEY=your-key-here",
        "private_key: /etc/ssl/private/server.key",
        "Authorization: Bearer $TOKEN",
        "https://user:password@host/",
        "http://localhost:8080/@scope/name",
        "task-management-system-for-2024-teams and sk-learn-intro-for-beginners",
        "npm_config_registry_for_all_workspaces",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        'if line.startswith("-----BEGIN RSA PRIVATE KEY-----"):\n    return True',
        "mysql -h db -p shop",
    ],
)
def test_code_and_prose_stay(text):
    assert redact(text) == text


def test_a_private_key_goes_and_its_heading_stays():
    first, *_, last = KEY_BLOCK.format("RSA", NOISE).split("\n")
    assert redact(KEY_BLOCK.format("RSA", NOISE)) == f"{first}\n[redacted]\n{last}"


def test_a_value_with_no_name_goes_only_when_its_source_holds_credentials():
    text = f"{NOISE[:32]}\nMAILER={NOISE[:24]}\nAPP_ID={NOISE[:24]}\n"
    assert redact(text, "git log") == text
    assert redact(text, "cat master.key .env") == f"[redacted]\nMAILER=[redacted]\nAPP_ID={NOISE[:24]}\n"


def test_a_key_that_was_cut_off_still_goes():
    assert NOISE not in redact(KEY_BLOCK.format("RSA", NOISE)[:-40] + NOISE)


def test_samples_and_guesses_are_graded_below_known_shapes():
    text = "AKIAIOSFODNN7" + "EXAMPLE password='hunter2'"
    assert [secret.grade for secret in find_secrets(text)] == ["sample", "sample"]


@given(st.lists(st.sampled_from([*SHAPED.values(), "plain", "password=", "é"])))
def test_no_shaped_secret_survives_among_others(words):
    assert NOISE[:16].lower() not in redact(" ".join(words)).lower()
