from packages import Debian
from stage import crash
from truth import case, faults_in, recurses

PHP = Debian("debian-php", "php8.2-cli php8.2-common")


def php(script):
    return crash(f"php8.2 -n -d extension=$(echo $ROOT/usr/lib/php/*/ffi.so) -r '{script}'")


case("php-callback-recursion", [PHP, PHP], php('function f() { array_map("f", [1]); } f();'),
     "stack-overflow", recurses())
case("php-long-list-freed", PHP,
     php("for ($i = 0; $i < 100000; $i++) { $n = new stdClass; $n->next = $l ?? 0; $l = $n; }"
         " unset($n, $l);"), "stack-overflow", recurses())
case("php-ffi-pointer", PHP, php('echo FFI::cast("int *", 16)[0];'), "null-dereference",
     faults_in("ffi.so"))
