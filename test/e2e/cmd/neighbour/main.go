// Command neighbour keeps every core busy for a minute.
package main

import (
	"runtime"
	"time"
)

func main() {
	end := time.Now().Add(time.Minute)
	for range runtime.NumCPU() {
		go func() {
			for time.Now().Before(end) {
			}
		}()
	}
	time.Sleep(time.Until(end))
}
