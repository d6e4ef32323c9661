// Command cmd builds and pushes packages, for make package and make push.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/spf13/cobra"

	"github.com/provider-slo/provider-slo/internal/xpkg"
)

func main() {
	var binary, arch string
	build := &cobra.Command{
		Use: "build FOLDER FILE", Short: "Write a folder's package to an .xpkg file", Args: cobra.ExactArgs(2),
		RunE: func(_ *cobra.Command, args []string) error { return build(args[0], args[1], binary, arch) },
	}
	build.Flags().StringVar(&binary, "binary", "", "the static Linux program that the package runs")
	build.Flags().StringVar(&arch, "arch", "amd64", "its architecture")

	root := &cobra.Command{Use: "xpkg", SilenceUsage: true}
	root.AddCommand(build, &cobra.Command{
		Use: "push TAG FILE...", Short: "Push one package's .xpkg files", Args: cobra.MinimumNArgs(2),
		RunE: func(cmd *cobra.Command, args []string) error { return push(cmd.Context(), args[0], args[1:]) },
	})
	if root.Execute() != nil {
		os.Exit(1)
	}
}

func build(folder, path, binary, arch string) error {
	img := empty.Image
	if binary != "" {
		program, readErr := os.ReadFile(binary)
		runtime, err := xpkg.Runtime(program, arch)
		if err := errors.Join(readErr, err); err != nil {
			return err
		}
		img = runtime
	}
	img, err := xpkg.Package(img, os.DirFS(folder))
	if err != nil {
		return err
	}
	return xpkg.Save(path, img)
}

func push(ctx context.Context, tag string, paths []string) error {
	images, err := xpkg.Load(paths...)
	if err != nil {
		return err
	}
	if err := xpkg.Push(ctx, tag, images...); err != nil {
		return err
	}
	fmt.Println("Pushed", tag)
	return nil
}
