//! Emulators on free loopback ports, which end when their owner does, however that happens.

use std::fs::File;
use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::{Child, Stdio};

use axum::http::{StatusCode, Uri};

use super::{Shell, built, eventually, tool};

/// Runs a server until standard input closes, and then ends its whole process group.
const KEEPER: &str = r#""$@" & read -r _; kill -9 0"#;

pub fn free_port() -> u16 {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port()
}

/// Starts a web server that answers each request with the status and body that `answer` gives for its path and body.
/// Returns its URL.
pub fn web_server(answer: impl Fn(&str, &str) -> (u16, Vec<u8>) + Clone + Send + Sync + 'static) -> String {
    serve(axum::Router::new().fallback(move |uri: Uri, body: String| {
        let (status, body) = answer(uri.path(), &body);
        std::future::ready((StatusCode::from_u16(status).unwrap(), body))
    }))
}

/// Serves `router` until the process ends, and returns its URL.
pub fn serve(router: axum::Router) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let serve = async { axum::serve(tokio::net::TcpListener::from_std(listener).unwrap(), router).await };
    std::thread::spawn(|| tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(serve));
    url
}

pub struct Server {
    keeper: Child,
    pub url: String,
}

impl Server {
    fn start(shell: &Shell, port: u16, program: &Path, arguments: &[&str]) -> Self {
        use std::os::unix::process::CommandExt;
        // The temporary files of the server and its functions go under the build directory.
        let folder = built("deploywatch").with_file_name("servers").join(port.to_string());
        std::fs::create_dir_all(&folder).unwrap();
        let log = File::create(folder.join("log")).unwrap();
        let mut command = shell
            .with("TMPDIR", folder.to_str().unwrap())
            .command("sh", &["-c", KEEPER, "keeper", program.to_str().unwrap()]);
        command.args(arguments).current_dir(&folder).process_group(0);
        let keeper = command.stdin(Stdio::piped()).stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap();
        eventually(&format!("the server that logs in {}", folder.display()), || {
            TcpStream::connect(("127.0.0.1", port)).ok()
        });
        Self { keeper, url: format!("http://127.0.0.1:{port}") }
    }

    /// The functions that it runs inherit the shell's variables.
    pub fn ministack(shell: &Shell, port: u16) -> Self {
        let settings = [
            ("AUTH", "true"),
            ("BIND_HOST", "127.0.0.1"),
            ("MINISTACK_HOST", "127.0.0.1"),
            ("GATEWAY_PORT", &port.to_string()),
            ("SFTP_ENABLED", "0"),
            ("IOT_MTLS_ENABLED", "0"),
            // It would otherwise remove the containers of any other ministack on this machine.
            ("DOCKER_HOST", "unix:///nonexistent/docker.sock"),
        ];
        let shell = settings.iter().fold(shell.clone(), |shell, (name, value)| shell.with(name, value));
        Self::start(&shell, port, &tool("ministack", "ministack"), &[])
    }

    /// A ministack without the simulator, and a shell that talks to it.
    pub fn plain_ministack() -> (Self, Shell) {
        let port = free_port();
        let shell = Shell::at(&format!("http://127.0.0.1:{port}"));
        (Self::ministack(&shell, port), shell)
    }

    pub fn moto() -> Self {
        let port = free_port();
        let shell = Shell::default().with("MOTO_ACM_VALIDATION_WAIT", "6").with("MOTO_EC2_LOAD_DEFAULT_AMIS", "false");
        Self::start(&shell, port, &tool("moto", "moto_server"), &["-H", "127.0.0.1", "-p", &port.to_string()])
    }

    /// The id of the process group that it and its functions are in.
    pub fn group(&self) -> u32 {
        self.keeper.id()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        // Waiting for the child closes its standard input, which ends the server.
        let _ = self.keeper.wait();
    }
}
