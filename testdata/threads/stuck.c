/* stuck SCENE: threads that are blocked in ways that are easy to miss. Each prints its role and its
 * id, and then the program aborts. */
#include <fcntl.h>
#include <linux/io_uring.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

static char text[1 << 22];
static struct iovec parts[] = {{text, 100}, {text, sizeof text}};
static pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
static _Atomic int started;

static int new_pipe(void) {
  int ends[2];
  return pipe(ends) ? -1 : ends[1];
}

static int new_socket(int bytes_to_read) {
  int ends[2];
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends);
  return write(ends[0], text, bytes_to_read) < 0 ? -1 : ends[1];
}

/* Each of these has moved some of its bytes. */
static void in_write(void) { write(new_pipe(), text, sizeof text); }
static void in_writev(void) { writev(new_pipe(), parts, 2); }
static void in_sendto(void) { send(new_socket(0), text, sizeof text, 0); }
static void in_sendmsg(void) {
  sendmsg(new_socket(0), &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, 0);
}
static void in_recvfrom(void) { recv(new_socket(10), text, 20, MSG_WAITALL); }
static void in_recvmsg(void) {
  (void)recvmsg(new_socket(10), &(struct msghdr){.msg_iov = parts, .msg_iovlen = 2}, MSG_WAITALL);
}
static void in_sendfile(void) {
  int file = open("sent", O_RDWR | O_CREAT, 0600);
  ftruncate(file, sizeof text);
  sendfile(new_socket(0), file, NULL, sizeof text);
}

/* It submits one request, a no-op, and waits for two results. */
static int ring;
static struct io_uring_params layout;
static void in_io_uring_enter(void) {
  char *queue = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
  *(unsigned *)(queue + layout.sq_off.tail) = 1;
  syscall(SYS_io_uring_enter, ring, 1, 2, IORING_ENTER_GETEVENTS, NULL, 0);
}

static void give_up(int number __attribute__((unused))) { abort(); }

static void read_table(void) {
  pthread_rwlock_rdlock(&table);
  pause();
}
static void write_table(void) { pthread_rwlock_wrlock(&table); }

static void *run(void *work) {
  started = syscall(SYS_gettid);
  ((void (*)(void))work)();
  return NULL;
}

/* Returns once the thread is blocked. */
static void start(const char *role, void (*work)(void)) {
  char path[64], state = 0;
  started = 0;
  pthread_create(&(pthread_t){0}, NULL, run, work);
  while (!started) usleep(100);
  sprintf(path, "/proc/self/task/%d/stat", started);
  for (int calm = 0; calm < 3; usleep(1000)) {
    FILE *file = fopen(path, "r");
    calm = fscanf(file, "%*d %*s %c", &state) == 1 && state == 'S' ? calm + 1 : 0;
    fclose(file);
  }
  printf("%s %d\n", role, started);
  fflush(stdout);
}

int main(int argc, char **argv) {
  const char *scene = argv[argc - 1];
  if (strcmp(scene, "transfers") == 0) {
    start("write", in_write);
    start("writev", in_writev);
    start("sendto", in_sendto);
    start("sendmsg", in_sendmsg);
    start("recvfrom", in_recvfrom);
    start("recvmsg", in_recvmsg);
    start("sendfile", in_sendfile);
    ring = syscall(SYS_io_uring_setup, 8, &layout);
    if (ring >= 0) start("io_uring_enter", in_io_uring_enter);
  } else if (strcmp(scene, "handled") == 0) {
    signal(SIGALRM, give_up);
    start("write", in_write);
    syscall(SYS_tgkill, getpid(), started, SIGALRM);
    pause();
  } else {
    start("reader", read_table);
    if (strcmp(scene, "wanted") == 0) start("writer", write_table);
  }
  abort();
}
