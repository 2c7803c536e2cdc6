from packages import Conda, Debian
from stage import crash, snapshot
from truth import case, faults_in, kind, names, says

DEBIAN = Debian("debian-ruby", "ruby3.1 libruby3.1")
CONDA = Conda("conda-ruby", "ruby=3.3", symbols=True)


def ruby(script):
    library = "$(echo $ROOT/usr/lib/ruby/3.1.0 $ROOT/usr/lib/*/ruby/3.1.0 | tr ' ' :)"
    return (f"RUBYLIB={library} $(command -v ruby3.1 || command -v ruby) --disable-gems -rfiddle"
            f" -e '{script}'")


case("ruby-bad-pointer", [DEBIAN, DEBIAN, CONDA], crash(ruby("Fiddle::Pointer.new(8)[0]")),
     "null-dereference", faults_in("fiddle"), logged=r"\[BUG\] Segmentation fault at 0x0+8")
case("ruby-lock-taken-twice", [DEBIAN, CONDA],
     crash(ruby('Fiddle::Function.new(Fiddle::Handle::DEFAULT["rb_thread_call_with_gvl"], [], 0,'
                " need_gvl: true).call")),
     "abort panic", says(r"\[BUG\] (.*)") | names("rb_thread_call_with_gvl"))
case("ruby-idle", DEBIAN,
     snapshot(ruby('q = Queue.new; 3.times { Thread.new { q.pop } }; warn "ready"; sleep')),
     "snapshot", kind("snapshot"))
