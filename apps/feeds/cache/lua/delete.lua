return call('DEL', ARGV[1])
