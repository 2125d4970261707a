# Runs one order from each line of stdin, and replies with its status. Stdin ends when the parent does, even by
# SIGKILL, so the last lines always run.
programs=$1 dir=$2
trap '' PIPE

init() {
  echo "$PASSWORD" >password &&
    "$programs/initdb" -D "$dir/data" --username=realm --pwfile=password --auth=scram-sha-256 --encoding=UTF8 --no-sync
}
start() { "$programs/pg_ctl" -D "$dir/data" --wait --log=log start; }
stop() { "$programs/pg_ctl" -D "$dir/data" --wait --mode="$1" stop; }

while read -r order mode; do
  "$order" "$mode" </dev/null >>log 2>&1
  echo $?
done
stop immediate >/dev/null 2>&1
cd / && rm -rf "$dir"
