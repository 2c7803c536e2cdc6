// Hangs in the locks of real libraries. Each says "ready" once nothing can stop the hang.
#include <omp.h>
#include <sqlite3.h>
#include <unistd.h>

#include <atomic>
#include <future>
#include <thread>

#include "action.h"

BUG wait_for_peer(const char *caller) {
  int ends[2];
  char byte;
  printf("ready: %s waits for a peer\n", caller);
  if (pipe(ends) || read(ends[0], &byte, 1)) perror("peer");
}

static sqlite3 *databases[2];
static std::atomic<int> inside;

static void query(sqlite3 *database) {
  sqlite3_exec(database, "SELECT hook()", nullptr, nullptr, nullptr);
  puts("queried");
}

static void open_databases(void (*hook)(sqlite3_context *, int, sqlite3_value **)) {
  for (sqlite3 *&database : databases) {
    sqlite3_open(":memory:", &database);
    sqlite3_create_function(database, "hook", 0, SQLITE_UTF8, nullptr, hook, nullptr, nullptr);
  }
}

// SQLite holds a connection's mutex while it runs a function for it.
BUG fetch_rate(sqlite3_context *context, int, sqlite3_value **) {
  inside++;
  wait_for_peer(__func__);
  sqlite3_result_null(context);
}

BUG share_connection(int) {
  open_databases(fetch_rate);
  std::thread(query, databases[0]).detach();
  while (!inside) continue;
  for (int i = 0; i < 3; i++) std::thread(query, databases[0]).detach();
  query(databases[0]);
}

BUG ask_other_database(sqlite3_context *context, int, sqlite3_value **) {
  if (++inside == 2) puts("ready");
  while (inside < 2) continue;
  query(databases[sqlite3_context_db_handle(context) == databases[0]]);
  sqlite3_result_null(context);
}

BUG cross_connections(int) {
  open_databases(ask_other_database);
  std::thread other(query, databases[0]);
  query(databases[1]);
  other.join();
}

BUG load_tile(int tile) {
  if (tile == 2) wait_for_peer(__func__);
  puts("loaded");
}

BUG render_tiles(int) {
#pragma omp parallel num_threads(4)
  {
    load_tile(omp_get_thread_num());
#pragma omp barrier
    puts("rendered");
  }
}

BUG download_index() {
  wait_for_peer(__func__);
  puts("downloaded");
}

BUG await_index(int) { std::async(std::launch::async, download_index).get(); }

int main(int argc, char **argv) {
  return run(argc, argv,
             {ACTION(share_connection), ACTION(cross_connections), ACTION(render_tiles),
              ACTION(await_index)});
}
