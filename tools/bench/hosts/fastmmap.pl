# Cache::FastMmap in forked workers. peers/hosted.h gives the protocol.
# Usage: perl fastmmap.pl FILE BYTES SOCKET,SOCKET
use v5.36;
use Cache::FastMmap;

my ($file, $size, $sockets) = @ARGV;

# Its cache_size rounds up, past the size asked. So: as many of its default pages as fit, and a
# prime number of them, as its manual advises.
my $page = 64 * 1024;
my $pages = int($size / $page);
$pages-- while grep { $pages % $_ == 0 } 2 .. sqrt $pages;
my $cache = Cache::FastMmap->new(share_file => $file, init_file => 1, serializer => '',
                                 page_size => $page, num_pages => $pages);

sub perform ($verb, $key, $length) {
    if ($verb ne 'set') {
        my $value = $cache->get($key);
        return defined $value && length $value == $length if defined $value || $verb eq 'get';
    }
    return $cache->set($key, 'v' x $length) && $verb eq 'set';
}

sub work ($socket) {
    syswrite $socket, "$$\n";
    while (my $line = <$socket>) {
        my @words = split ' ', $line;
        my $outcomes = '';
        $outcomes .= perform(splice @words, 0, 3) ? 1 : 0 while @words;
        syswrite $socket, "$outcomes\n";
    }
}

for my $descriptor (split /,/, $sockets) {
    next if fork // die "fork: $!\n";
    open my $socket, '+<&=', $descriptor or die "descriptor $descriptor: $!\n";
    work($socket);
    exit;
}
1 while wait > 0;
