# Regular expressions, a signal that dies out of an eval, a forked pipe and system().
use strict;
use warnings;

my $text = join ' ', map { $_ * $_ } 1 .. 50_000;
my $count = 0;
for (1 .. 4) {
    $count++ while $text =~ /(\d)\d*?\1\b/g;
}
print "$count\n";

local $SIG{ALRM} = sub { die "alarm\n" };
eval { kill ALRM => $$; sleep 60 };
print $@;

my $child = open(my $pipe, '-|') // die "fork: $!";
if (!$child) {
    print scalar reverse "dlihc";
    exit;
}
print <$pipe>, "\n";
close $pipe or die "child: $?";
exit system('sh', '-c', 'exit 3') >> 8;
