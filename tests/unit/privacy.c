#include "coreinspect/privacy/kinds.h"

#include "coreinspect/privacy/value_screen.h"
#include "properties.h"

static char *masked(const char *text, const char *argument) {
  g_autoptr(Masker) masker = masker_create(SHOWN_BY_DEFAULT);
  if (argument) masker_add(masker, argument, NULL);
  char *result = masker_apply(masker, text, TEXT_PROSE);
  g_autofree char *again = result ? masker_apply(masker, result, TEXT_PROSE) : NULL;
  g_assert_cmpstr(again, ==, NULL);
  return result ? result : g_strdup(text);
}

static char *random_password(GRand *random) {
  static const char letters[] = G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "-_+!$*";
  GString *password = g_string_new("q7Z");
  for (int count = g_rand_int_range(random, 5, 30); count; count--)
    g_string_append_c(password, letters[g_rand_int_range(random, 0, sizeof letters - 1)]);
  return g_string_free(g_string_append_c(password, 'k'), FALSE);
}

static char *fill(const char *template, const char *filling) {
  GString *text = g_string_new(template);
  g_string_replace(text, "%s", filling, 0);
  return g_string_free(text, FALSE);
}

static void only_the_credential_is_masked(GRand *random) {
  static const char *const templates[] = {
      "cannot connect postgres://app:%s@db/prod: refused",
      "redis://:%s@[::1]:6379 is down",
      "git clone https://%s@example.org/a.git failed",
      "GET https://example.org:8443/a?user=bob&access_token=%s&page=2 gave 401",
      "https://example.org/blob?sv=2020&sig=%s",
      "dial app:%s@tcp(db:3306)/prod",
      "host=db PASSWORD=%s dbname=prod",
      "Server=db;Pwd=%s;Database=prod",
      "bad login (password: %s), giving up",
      "db.password = %s was refused",
      "{\"user\":\"bob\",\"apiKey\":\"%s\",\"n\":1}",
      "{\\\"client_secret\\\": \\\"%s\\\"}",
      "{'passwd': b'%s'}",
      "Command ['mysql', '--password', '%s', 'prod'] failed",
      "ran tool --api-key %s --verbose",
      "password='%s' is too short",
      "IDENTIFIED WITH PASSWORD '%s' failed",
      "<password>%s</password>",
      "Authorization: Bearer %s\\r\\nHost: a",
      "authorization: basic %s",
      "sent bearer %s, got 403",
      "bad API key: %s (401)",
      "the password is %s now",
      "next=a%3Fpassword%3D%s%26b",
      "{\"secret\": [\"%s\"]}",
      "https://example.org/back?code=%s&state=1",
      "Cookie: %s",
      "X-Auth-Token: %s rejected"};
  g_autofree char *password = random_password(random);
  for (size_t i = 0; i < G_N_ELEMENTS(templates); i++) {
    g_autofree char *text = fill(templates[i], password);
    g_autofree char *expected = fill(templates[i], HIDDEN_MARK);
    g_autofree char *got = masked(text, NULL);
    g_assert_cmpstr(got, ==, expected);
  }
}

static void odd_credentials_are_masked(GRand *random G_GNUC_UNUSED) {
  static const char *const cases[][2] = {
      {"password: swordfish", "password: <hidden>"},
      {"password=1234, retrying", "password=<hidden>, retrying"},
      {"password=\"two words\" is weak", "password=\"<hidden>\" is weak"},
      {"password=a;b&c,d next", "password=<hidden> next"},
      {"--password swordfish --force", "--password <hidden> --force"},
      {"amqp://app:p@ss/w0rd@mq/x", "amqp://app:<hidden>@mq/x"},
      {"amqp://app:p/s#s@mq/x for a@b", "amqp://app:<hidden>@mq/x for a@b"},
      {"amqp://app:123456@mq/x", "amqp://app:<hidden>@mq/x"},
      {"amqp://app:hunt...", "amqp://app:<hidden>..."},
      {"Cookie: a=b1; csrf=c2; and so on", "Cookie: <hidden>; and so on"},
      {"key=hunter22 len=8", "key=<hidden> len=8"},
      {"/home/John Smith/x, /home/bob I/O", "/home/USER/x, /home/USER I/O"},
      {"got Basic Ym9iOnB3 twice", "got Basic <hidden> twice"},
      {"cannot enter /home/someone: permission denied",
       "cannot enter /home/USER: permission denied"},
      {"'/Users/a.b' or /home/c/x or /home/d.", "'/Users/USER' or /home/USER/x or /home/USER."}};
  for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
    g_autofree char *got = masked(cases[i][0], NULL);
    g_assert_cmpstr(got, ==, cases[i][1]);
  }
}

static void ordinary_messages_stay(GRand *random G_GNUC_UNUSED) {
  static const char *const messages[] = {
      "token != NULL",
      "key == 3 && password==other",
      "invalid password: too short",
      "password: must have 8 characters",
      "bad token: expired",
      "unexpected token: '}' at line 3",
      "unexpected token: identifier",
      "password=%s secret={}",
      "password= host=db, the password is wrong",
      "token=42 key=name pass: 3",
      "missing key: layer1.weight",
      "Token::next: basic_string::_M_create",
      "basic block 12 has no bearer token",
      "cannot open /etc/passwd: Permission denied",
      "cannot read secret: /run/secrets/db",
      "--password requires an argument",
      "password_length=3 max_tokens=4096",
      "GET http://db:5432/a/b@c?page=2 failed, mail a@b.org",
      "see http://example.org:8080...",
      "free(): invalid pointer 0x55d0c8a412a0",
      "lexer.c:12: undefined symbol memcpy@GLIBC_2.14",
      "called `Result::unwrap()` on an `Err` value: Os { code: 2, kind: NotFound }"};
  for (size_t i = 0; i < G_N_ELEMENTS(messages); i++) {
    g_autofree char *got = masked(messages[i], NULL);
    g_assert_cmpstr(got, ==, messages[i]);
  }
}

static void hidden_values_are_masked_in_any_spelling(GRand *random) {
  static const char *const sources[] = {"%s",      "--login=%s",       "-p%s",
                                        "NAME=%s", "URL=a://b:%s@c/d", "server --login %s"};
  g_autofree char *password = random_password(random);
  g_autofree char *encoded = g_uri_escape_string(password, NULL, FALSE);
  g_autofree char *whole = g_strdup_printf("no user %s here, nor '%s'", password, encoded);
  g_autofree char *cut = g_strdup_printf("no user %.*s", (int)strlen(password) - 2, password);
  for (size_t i = 0; i < G_N_ELEMENTS(sources); i++) {
    g_autofree char *argument = fill(sources[i], password);
    g_autofree char *got = masked(whole, argument);
    g_assert_cmpstr(got, ==, "no user <hidden> here, nor '<hidden>'");
    g_autofree char *got_cut = masked(cut, argument);
    g_assert_cmpstr(got_cut, ==, "no user <hidden>");
  }
  g_autofree char *escaped = masked("no \"a\\\"b\\\\c\\td\\xff1\".",
                                    "a\"b\\c\td\xff"
                                    "1");
  g_assert_cmpstr(escaped, ==, "no \"<hidden>\".");
}

static void paths_and_plain_words_stay(GRand *random G_GNUC_UNUSED) {
  static const char *const values[] = {
      "/srv/app2/a.db", "data/run2",     "model_v2.onnx",      "8080",
      "production",     "--dry-run",     "two words",          "README",
      "./a1",           "/bin:/usr/bin", "/tmp/tmp.eQRsm9LggY"};
  for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
    g_autofree char *text = fill("cannot use %s now", values[i]);
    g_autofree char *got = masked(text, values[i]);
    g_assert_cmpstr(got, ==, text);
  }
}

static void keep_text(const ScreenedValue *value, const char *text) {
  g_free(((char **)value->owner)[value->index]);
  ((char **)value->owner)[value->index] = g_strdup(text);
}

/* Screens the values, which "|" separates, as the variables of one frame. */
static char *screened(const char *values) {
  g_autoptr(Masker) masker = masker_create(SHOWN_BY_DEFAULT);
  g_autoptr(ValueScreen) screen = value_screen_create(&(ScreenRules){masker, .hides_keys = true});
  g_auto(GStrv) texts = g_strsplit(values, "|", -1);
  for (size_t i = 0; texts[i]; i++)
    value_screen_add(screen, (ScreenedValue){"v", "T", texts[i], 0, texts, i, false});
  value_screen_finish(screen, keep_text);
  return g_strjoinv("|", texts);
}

/* The bits of a random key that a report gives away, when it is cut into pieces of `width`. */
static unsigned bits_leaked(GRand *random, unsigned width, char form) {
  g_autoptr(GString) values = g_string_new(NULL);
  for (unsigned bits = 0; bits < 128; bits += width) {
    union {
      uint64_t word;
      double wide;
      float narrow;
    } piece = {(uint64_t)g_rand_int(random) << 32 | g_rand_int(random)};
    if (form == 'u')
      g_string_append_printf(values, "%" G_GUINT64_FORMAT "|", piece.word >> (64 - width));
    if (form == 'i')
      g_string_append_printf(values, "%" G_GINT64_FORMAT "|", (int64_t)piece.word >> (64 - width));
    if (form == 'f')
      g_string_append_printf(values, "%.*g|", width == 64 ? 17 : 9,
                             width == 64 ? piece.wide : piece.narrow);
  }
  g_autofree char *text = screened(values->str);
  g_auto(GStrv) pieces = g_strsplit(text, "|", -1);
  unsigned leaked = 0;
  for (char **piece = pieces; *piece; piece++) leaked += strpbrk(*piece, G_CSET_DIGITS) ? width : 0;
  return leaked;
}

/* A few random keys look like ordinary numbers, so this counts. */
static void random_keys_are_hidden(GRand *random) {
  static const struct {
    unsigned width;
    char form;
  } cuts[] = {{8, 'u'},  {8, 'i'},  {16, 'u'}, {16, 'i'}, {32, 'u'}, {32, 'i'},
              {43, 'u'}, {64, 'u'}, {64, 'i'}, {32, 'f'}, {64, 'f'}};
  unsigned keys = g_test_slow() ? 100000 : ROUNDS;
  for (size_t i = 0; i < G_N_ELEMENTS(cuts); i++) {
    unsigned given_away = 0;
    for (unsigned key = 0; key < keys; key++)
      given_away += bits_leaked(random, cuts[i].width, cuts[i].form) > 64;
    g_test_message("%c%u: %u of %u", cuts[i].form, cuts[i].width, given_away, keys);
    g_assert_cmpuint(given_away, <=, keys / (cuts[i].form == 'f' ? 200 : 1000));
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
  add_property("/privacy/only-the-credential", only_the_credential_is_masked, ROUNDS / 10);
  add_property("/privacy/odd-credentials", odd_credentials_are_masked, 1);
  add_property("/privacy/ordinary-messages", ordinary_messages_stay, 1);
  add_property("/privacy/hidden-values", hidden_values_are_masked_in_any_spelling, ROUNDS / 10);
  add_property("/privacy/paths-and-plain-words", paths_and_plain_words_stay, 1);
  add_property("/privacy/any-text", any_text_stays_valid, 20 * ROUNDS);
  add_property("/privacy/random-keys", random_keys_are_hidden, 1);
  add_property("/privacy/ordinary-numbers", ordinary_numbers_stay, 1);
}
