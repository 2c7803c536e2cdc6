from packages import Debian
from truth import case, faults_in, kind, names, recurses, says

DEBIAN = Debian("debian-nginx", "nginx libnginx-mod-http-perl")
SERVER = "nginx -e stderr -p $WORK -c $WORK/nginx.conf"
REQUEST = "GET / HTTP/1.0\r\n\r\n"


def configure(stage, location):
    folders = "".join(f"{name}_temp_path temp;"
                      for name in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (stage.work / "nginx.conf").write_text(f"""
        load_module {stage.root}/usr/lib/nginx/modules/ngx_http_perl_module.so;
        daemon off; master_process off; pid pid; error_log stderr; debug_points abort;
        events {{}}
        http {{
          access_log off; root .; {folders}
          perl_modules {next(stage.root.glob("usr/lib/*/perl5/*"))};
          server {{ listen unix:{stage.work}/socket; location / {{ {location} }} }}
        }}""")


def dies_serving(location):
    def provoke(stage):
        configure(stage, location)
        (stage.work / "empty").touch()
        with stage.crashing(SERVER):
            client = stage.send(REQUEST)
        client.close()

    return provoke


def includes_itself(stage):
    (stage.work / "nginx.conf").write_text("include nginx.conf;")
    stage.crash(f"prlimit --stack=200000 {SERVER}")


def idle(stage):
    configure(stage, "return 204;")
    server = stage.spawn(SERVER)
    with stage.send(REQUEST) as client:
        client.recv(16)
        stage.snapshot(server)


case("nginx-include-loop", [DEBIAN, DEBIAN], includes_itself, "stack-overflow", recurses())
case("nginx-empty-buffer", DEBIAN,
     dies_serving("""perl 'sub { $r = shift; $r->send_http_header;
                                 $r->sendfile($r->filename . "empty"); 0 }';"""),
     "abort", says(r"\[alert\] \S+ \S+ (zero size buf in \w+)")
     | names("ngx_http_write_filter|ngx_output_chain"))
case("nginx-perl-fault", DEBIAN, dies_serving("""perl 'sub { unpack "p", pack "Q", 8 }';"""),
     "null-dereference", faults_in("libperl"))
case("nginx-idle", DEBIAN, idle, "snapshot", kind("snapshot"))
