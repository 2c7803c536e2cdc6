from packages import System
from stage import crash
from truth import case, faults_in, recurses

PERL = System("debian-perl")

case("perl-bad-pointer", [PERL, PERL], crash("""perl -e 'unpack "p", pack "Q", 0x12345678'"""),
     "bad-address", faults_in("perl"))
case("perl-sort-recursion", [PERL, PERL],
     crash("perl -e 'sub order { my @a = sort { order() } 1, 2 } order()'"), "stack-overflow",
     recurses())
case("perl-forged-reference", PERL,
     crash("""perl -MB -e 'print bless(\\(my $address = 16), "B::PV")->PV'"""), "null-dereference",
     faults_in("B.so"))
