#include <inttypes.h>

#include "coreinspect/privacy/kinds.h"
#include "coreinspect/privacy/value_screen.h"
#include "properties.h"

static char *random_password(GRand *random) {
  static const char letters[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_+!$*";
  GString *password = g_string_new("q7Z");
  for (int count = g_rand_int_range(random, 5, 30); count; count--)
    g_string_append_c(password, letters[g_rand_int_range(random, 0, sizeof letters - 1)]);
  return g_string_free(g_string_append_c(password, 'k'), FALSE);
}

static char *substitute(const char *text, const char *pattern, const char *replacement) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, 0, 0, NULL);
  return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

/* "|" separates the messages. In each, %S is the password, and it, «this» and a ‹user› must go. */
static void check(const char *messages, const char *password, const char *option,
                  const char *word) {
  g_autoptr(Masker) masker = masker_create(SHOWN_BY_DEFAULT);
  g_autofree char *argument = substitute(word, "%S", password);
  masker_add(masker, argument, option);
  g_auto(GStrv) cases = g_strsplit(messages, "|", -1);
  for (char **message = cases; *message; message++) {
    g_autofree char *filled = substitute(*message, "%S", password);
    g_autofree char *text = substitute(filled, "«|»|‹|›", "");
    g_autofree char *homes = substitute(*message, "‹.*?›", "USER");
    g_autofree char *expected = substitute(homes, "%S|«.*?»", HIDDEN_MARK);
    g_autofree char *got = masker_apply(masker, text, TEXT_PROSE);
    g_assert_cmpstr(got ? got : text, ==, expected);
    g_assert_null(masker_apply(masker, expected, TEXT_PROSE));
  }
}

static void only_the_credential_is_masked(GRand *random) {
  g_autofree char *password = random_password(random);
  check(
      "cannot connect postgres://app:%S@db/prod: refused|redis://:%S@[::1]:6379 is down|"
      "git clone https://%S@example.org/a.git failed|https://example.org/blob?sv=2020&sig=%S|"
      "GET https://example.org:8443/a?user=bob&access_token=%S&page=2 gave 401|"
      "dial app:%S@tcp(db:3306)/prod|host=db PASSWORD=%S dbname=prod|Server=db;Pwd=%S;Db=prod|"
      "bad login (password: %S), giving up|db.password = %S was refused|{'passwd': b'%S'}|"
      "{\"user\":\"bob\",\"apiKey\":\"%S\",\"n\":1}|{\\\"client_secret\\\": \\\"%S\\\"}|"
      "Command ['mysql', '--password', '%S', 'prod'] failed|ran tool --api-key %S --verbose|"
      "password='%S' is too short|IDENTIFIED WITH PASSWORD '%S' failed|<password>%S</password>|"
      "ALTER USER bob IDENTIFIED BY '%S';|identified with caching_sha2_password by '%S' failed|"
      "CREATE USER bob IDENTIFIED BY %S|"
      "Authorization: Bearer %S\\r\\nHost: a|authorization: basic %S|sent bearer %S, got 403|"
      "bad API key: %S (401)|the password is %S now|next=a%3Fpassword%3D%S%26b%3D1|Cookie: %S|"
      "{\"secret\": [\"%S\"]}|https://example.org/back?code=%S&state=1|X-Auth-Token: %S rejected|"
      "SECRET_KEY_BASE=%S|user[password]=%S|('password', '%S')|['token', '%S']|bearer=%S|"
      "\"tokens\": [\"%S\", \"%S\"], \"n\": 2|['curl', '-u', 'app:%S']|curl --user app:%S -v|"
      "redirect=postgres%3A%2F%2Fapp%3A%S%40db|Cfg { password: Some(\"%S\") }|secret '%S' is bad|"
      "password: «swordfish»|password=«1234», retrying|password=\"«two words»\" is weak|"
      "password=«a;b&c,d» next|--password «swordfish» --force|amqp://app:«p@ss/w0rd»@mq/x|"
      "amqp://app:«p/s#s»@mq/x for a@b|amqp://app:«123456»@mq/x|amqp://app:«hunt»...|"
      "Cookie: «a=b1; csrf=c2»; and so on|key=«hunter22» len=8|got Basic «Ym9iOnB3» twice|"
      "('password', '«swordfish»')|dbpass=«swordfish»|password '«swordfish»' is too short|"
      "/home/‹John Smith›/x, /home/‹bob› I/O, /home/‹c›: no, '/Users/‹a.b›' or /home/‹d›.",
      password, NULL, "");
}

static void ordinary_messages_stay(GRand *random G_GNUC_UNUSED) {
  check(
      "token != NULL|key == 3 && password==other|invalid password: too short|bad token: expired|"
      "password: must have 8 characters|unexpected token: '}' at line 3|password=%s secret={}|"
      "unexpected token: identifier|password= host=db, the password is wrong|getpwd: ENOENT|"
      "no user is identified by that name|unidentified by 'scan'|ORDER BY 'name'|"
      "token=42 key=name pass: 3|missing key: layer1.weight|Token::next: basic_string::_M_create|"
      "basic block 12 has no bearer token|cannot open /etc/passwd: Permission denied|"
      "cannot read secret: /run/secrets/db|--password requires an argument|compass=north|"
      "password_length=3 max_tokens=409600|GET http://db:5432/a/b@c?page=2 failed, mail a@b.org|"
      "see http://example.org:8080...|free(): invalid pointer 0x55d0c8a412a0|docker -u 1000:1000|"
      "lexer.c:12: undefined symbol memcpy@GLIBC_2.14|failed to read password: EOF|"
      "called `Result::unwrap()` on an `Err` value: Os { code: 2, kind: NotFound }|"
      "failed to load secret: open /etc/x: no such file|pass: LoopVectorizePass crashed|"
      "secret \"db-credentials\" not found|git clone ssh://git@example.invalid/repo.git|"
      "--token and --password are exclusive|no columns ['password', 'email']",
      "", NULL, "");
  check("expected true but got false", "", NULL, "USE_AUTH=true");
  check("cannot allocate 1048577123 bytes", "", "--size", "1048577123");
  check("no account «1048577123»", "", "--account", "1048577123");
  static const char *const words[] = {"/srv/app2/a.db", "data/run2",     "model_v2.onnx",
                                      "8080",           "1048576",       "production",
                                      "--dry-run",      "two words",     "README",
                                      "./a1",           "/bin:/usr/bin", "/tmp/tmp.eQRsm9LggY"};
  for (size_t i = 0; i < G_N_ELEMENTS(words); i++) check(words[i], "", NULL, words[i]);
}

static void hidden_values_are_masked_in_any_spelling(GRand *random) {
  static const char *const sources[] = {"%S",      "--login=%S",       "-p%S",
                                        "NAME=%S", "URL=a://b:%S@c/d", "server --login %S"};
  g_autofree char *password = random_password(random);
  g_autofree char *encoded = g_uri_escape_string(password, NULL, FALSE);
  g_autofree char *messages = g_strdup_printf("no user %%S here, nor '«%s»'|no user «%.*s»",
                                              encoded, (int)strlen(password) - 2, password);
  for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) check(messages, password, NULL, sources[i]);
  check("no \"«a\\\"b\\\\c\\td\\x011»\".", "", NULL, "a\"b\\c\td\0011");
}

static void keep_text(const ScreenedValue *value, const char *text) {
  g_free(((char **)value->owner)[value->index]);
  ((char **)value->owner)[value->index] = g_strdup(text);
}

/* Screens the values, which "|" separates, as the variables of one frame; after "!", as messages.
 */
static char *screened(const char *values) {
  g_autoptr(Masker) masker = masker_create(SHOWN_BY_DEFAULT);
  g_autoptr(ValueScreen) screen = value_screen_create(&(ScreenRules){masker, .hides_keys = true});
  g_auto(GStrv) texts = g_strsplit(values, "|", -1);
  for (size_t i = 0; texts[i]; i++)
    value_screen_add(screen, (ScreenedValue){*values == '!' ? "" : "v", "T", texts[i], 0, texts, i,
                                             *values == '!'});
  value_screen_finish(screen, keep_text);
  return g_strjoinv("|", texts);
}

/* The bits of a random key that a report gives away. `cut` is a form, then the widths to repeat. */
static unsigned bits_leaked(GRand *random, const char *cut) {
  g_autoptr(GString) values = g_string_new(NULL);
  g_auto(GStrv) widths = g_strsplit(cut + 1, ",", -1);
  unsigned used[16] = {0};
  for (unsigned i = 0, bits = 0, width = 0; bits < 128; i++, bits += width) {
    union {
      uint64_t word;
      double wide;
      float narrow;
    } piece = {(uint64_t)g_rand_int(random) << 32 | g_rand_int(random)};
    used[i] = width = strtoul(widths[i % g_strv_length(widths)], NULL, 10);
    if (*cut == 'u') g_string_append_printf(values, "%" PRIu64 "|", piece.word >> (64 - width));
    if (*cut == 'i')
      g_string_append_printf(values, "%" PRId64 "|", (int64_t)piece.word >> (64 - width));
    if (*cut == 'f')
      g_string_append_printf(values, "%.*g|", width == 64 ? 17 : 9,
                             width == 64 ? piece.wide : piece.narrow);
  }
  g_autofree char *text = screened(values->str);
  g_auto(GStrv) pieces = g_strsplit(text, "|", -1);
  unsigned leaked = 0;
  for (size_t i = 0; pieces[i]; i++) leaked += strpbrk(pieces[i], G_CSET_DIGITS) ? used[i] : 0;
  return leaked;
}

/* A few random keys look like ordinary numbers, so this counts. */
static void random_keys_are_hidden(GRand *random) {
  g_auto(GStrv) cuts = g_strsplit(
      "u8 i8 u16 i16 u32 i32 u43 u64 i64 f32 f64 u43,21 u48,16 u26,26 "
      "u32,32,16,16,16,16 i32,32,32,16,16 u32,16,16,8,8,8,8,8,8,8,8",
      " ", -1);
  unsigned keys = g_test_slow() ? 100000 : ROUNDS;
  for (size_t i = 0; cuts[i]; i++) {
    unsigned given_away = 0;
    for (unsigned key = 0; key < keys; key++) given_away += bits_leaked(random, cuts[i]) > 64;
    g_test_message("%s: %u of %u", cuts[i], given_away, keys);
    g_assert_cmpuint(given_away, <=,
                     keys / (cuts[i][0] == 'f' || strchr(cuts[i], ',') ? 200 : 1000));
  }
}

static void ordinary_numbers_stay(GRand *random) {
  static const char *const values[] = {
      "3|4096|1234567|-1|123456789|4294967295|2147483648|1798891099",
      "18446744073709551615|18446744073709551104|9223372036854775807|-9223372036854775808",
      "1000000000000000000|9223372036854775809|5368709123|1099511627776",
      "0x7ffd480245e0|0x55d0c8a412a0|0xdeadbeefdeadbf08|0xdead000000000100|0xffff8881234567a8",
      "1798891099|1798891342|1798891777|1798892001|1798899999",
      "{size = 123456789, offset = 987654321, count = 555444333, length = 2718281829}",
      "{1920, 1080, 1280, 720, 3840, 2160, 8080, 443}",
      "[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, ... 84 more]",
      "{130, 137, 144, 151, 158, 165, 172, 179, 186, 193, 200, 207, 214, 221, 228, 235}",
      "6.02214076e+23",
      "!ports [8080, 8443, 5432, 6379, 9092, 27017, 11211, 3306, 9200, 2181] busy",
      "{src_pos = 1834729113, dst_pos = 734219877, remaining = 3112904471, limit = 987654321}",
      "{{tv_sec = 1798891099, tv_nsec = 980292057}, {tv_sec = 1700000123, tv_nsec = 412345677}}",
      "{sizes = [48213, 1093, 772104, 9, 65537, 3021]}|[101, 7592, 2088, 2003, 1037, 3231, 102]",
      "(64, 3, 224, 224)|[128, 128, 256, 256, 512, 512, 1024, 1024, 2048, 2048, 4096, 1000]",
      "1798891099.123456|0.0002345678901234|{[0] = 5, [1] = 70000}",
      "3.141592653589793|0.001|1e-30|0.33333334|1.7976931348623157e+308|2.220446049250313e-16",
      "\"a constant 12345678901234567891\"|<12345678 bytes hidden>|{token = 0x0, password = 3}"};
  for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
    g_autofree char *got = screened(values[i]);
    g_assert_cmpstr(got, ==, values[i]);
  }
  for (int round = 0; round < ROUNDS; round++) {
    guint64 flags = 0;
    for (int set = 0; set < 6; set++) flags |= (guint64)1 << g_rand_int_range(random, 0, 64);
    g_autofree char *frame = g_strdup_printf(
        "%d|%d|%" G_GUINT64_FORMAT "|%" G_GUINT64_FORMAT, g_rand_int_range(random, 0, 1024),
        g_rand_int_range(random, 0, 65536), random_word(random) >> 16, flags);
    g_autofree char *got = screened(frame);
    g_assert_cmpstr(got, ==, frame);
  }
}

/* Under ASan, this is a test of the scanners' bounds too. */
static void any_text_stays_valid(GRand *random) {
  static const char *const parts[] = {
      "password", "--token", "Bearer ", "basic ", "cookie", "=",        ":",   " ",
      "\"",       "'",       "\\",      "://",    "@",      "/home/",   "%3D", "%",
      "<",        ">",       "...",     "[",      "{",      ", ",       "-",   "0x",
      "1.",       "e+",      "9",       "b'",     "\u00e9", "q7Zq7Zq7", "; ",  "?"};
  g_autoptr(GString) text = g_string_new(NULL);
  for (int count = g_rand_int_range(random, 0, 12); count; count--)
    g_string_append(text, parts[g_rand_int_range(random, 0, G_N_ELEMENTS(parts))]);
  g_autofree char *exact = g_strdup(text->str);
  g_autoptr(Masker) masker = masker_create(SHOWN_BY_DEFAULT);
  masker_add(masker, exact + text->len / 2, NULL);
  g_autofree char *message = masker_apply(masker, exact, TEXT_PROSE);
  g_autofree char *value = screened(exact);
  g_assert_true(g_utf8_validate(value, -1, NULL) &&
                (!message || g_utf8_validate(message, -1, NULL)));
}

void add_privacy_properties(void) {
  add_property("/privacy/only-the-credential", only_the_credential_is_masked, ROUNDS / 20);
  add_property("/privacy/ordinary-messages", ordinary_messages_stay, 1);
  add_property("/privacy/hidden-values", hidden_values_are_masked_in_any_spelling, ROUNDS / 10);
  add_property("/privacy/any-text", any_text_stays_valid, 20 * ROUNDS);
  add_property("/privacy/random-keys", random_keys_are_hidden, 1);
  add_property("/privacy/ordinary-numbers", ordinary_numbers_stay, 1);
}
